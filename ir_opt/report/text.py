"""The report for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ir_opt.analysis.peak.ledger import Kind
from ir_opt.analysis.peak.profile import Buffer, Frame, FunctionProfile, Place, SpaceProfile
from ir_opt.ir.diagnostics import printable
from ir_opt.report.comparison import Comparison, Side
from ir_opt.report.wording import LARGEST_NEED, shortened, title
from ir_opt.units import size_text

_MOST_ROWS = 8
_MOST_FRAMES = 2
_WIDEST_CELL = 80
_REMARKS = {
    Kind.STACK: "on the stack",
    Kind.RETURNED: "from a call",
    Kind.CALL: "the callee's peak",
    Kind.LEAKED: "left by the callee",
}


def as_text(comparisons: Sequence[Comparison]) -> str:
    lines = ["Memory report"]
    for comparison in comparisons:
        function, spaces = comparison.function, comparison.spaces
        residents = _residents(comparison.latest)
        if not spaces:
            lines += ["", f"{title(function.name, None)}{_at(function.location)}: no allocations"]
            lines += [f"  {line}" for line in residents]
        for number, (space, sides) in enumerate(spaces.items()):
            lines += ["", f"{title(function.name, space)}{_at(function.location)}"]
            lines += [f"  {line}".rstrip() for line in _section(sides, [] if number else residents)]
    return "\n".join(lines if comparisons else [*lines, "", "no functions"]) + "\n"


def _residents(function: FunctionProfile) -> list[str]:
    totals = {"weights": function.weights, "arguments": function.arguments}
    listed = ", ".join(f"{what} {size_text(size)}" for what, size in totals.items() if size != 0)
    where = ", in all memory spaces" if any(function.spaces) else ""
    return [f"Besides the peak{where}: {listed}"] if listed else []


def _section(sides: Sequence[Side], residents: Sequence[str]) -> Iterator[str]:
    profiles = [side.profile for side in sides]
    rows = [
        ["peak", *(profile.bound_text(profile.peak) for profile in profiles), _change(profiles)],
        [LARGEST_NEED, *(profile.bound_text(profile.floor) for profile in profiles), _op(profiles[-1].floor_place)],
        ["allocations", *(str(profile.allocations) for profile in profiles), ""],
    ]
    if any(profile.arenas for profile in profiles):
        rows.append(["arena", *(size_text(sum(arena.size for arena in each.arenas)) for each in profiles), ""])
    header = [["", *(side.label for side in sides), ""]] if len(sides) > 1 else []
    yield from _table(header + rows, "<" + ">" * len(sides) + "<")
    yield from residents

    def when(side: Side) -> str:
        return f" {side.label} the passes" if header else ""

    for side in sides:
        if side.profile.peak_place:
            yield ""
            yield f"Alive at the peak{when(side)}, in {_op(side.profile.peak_place)}:"
            alive = [buffer for buffer in side.profile.buffers if buffer.count_at_peak]
            yield from _buffers(sorted(alive, key=lambda buffer: -(buffer.size or 0) * buffer.count_at_peak))
    if never_freed := [buffer._replace(count_at_peak=1) for buffer in profiles[-1].buffers if buffer.is_never_freed]:
        yield ""
        yield f"Never freed{when(sides[-1])} (see --insert-deallocations):"
        yield from _buffers(sorted(never_freed, key=lambda buffer: -(buffer.size or 0)))
    # What stands in the way of an exact figure is mostly the same on both sides.
    inexact = next((side for side in reversed(sides) if side.profile.is_lower_bound), sides[0])
    yield from _caveats(inexact.profile, when(inexact))


def _caveats(profile: SpaceProfile, when: str) -> Iterator[str]:
    if unknown := [buffer for buffer in profile.buffers if buffer.size is None]:
        yield ""
        yield f"Of unknown size{when}, and so not counted (see --arg-shapes):"
        yield from _buffers([buffer._replace(count_at_peak=1) for buffer in unknown])
    if profile.caveats:
        yield ""
        yield f"The peak{when} may be higher:"
        yield from (f"  {printable(reason)}{_at(place.location)}" for place, reason in profile.caveats[:_MOST_ROWS])
        if len(profile.caveats) > _MOST_ROWS:
            yield f"  and {len(profile.caveats) - _MOST_ROWS} more"


def _buffers(buffers: Sequence[Buffer]) -> Iterator[str]:
    rows = []
    for buffer in buffers[:_MOST_ROWS]:
        copies = f"{buffer.count_at_peak} copies" if buffer.count_at_peak > 1 else None
        what = ", ".join(filter(None, (buffer.type, _REMARKS.get(buffer.kind), copies)))
        size = size_text(buffer.size and buffer.size * buffer.count_at_peak)
        cells = (shortened(printable(cell), _WIDEST_CELL) for cell in (buffer.name, what))
        rows.append([size, *cells, _where(buffer.origin.location)])
    if rest := buffers[_MOST_ROWS:]:
        sizes = [buffer.size * buffer.count_at_peak for buffer in rest if buffer.size is not None]
        rows.append([size_text(sum(sizes) if sizes else None), f"{len(rest)} more", "", ""])
    return (f"  {line}" for line in _table(rows, "><<<"))


def _change(profiles: Sequence[SpaceProfile]) -> str:
    if len(profiles) < 2 or not profiles[0].peak or any(profile.is_lower_bound for profile in profiles):
        return ""
    if any(profile.uncounted_arena_bytes for profile in profiles):
        return "besides the arena"
    before, after = (profile.peak for profile in profiles)
    return "unchanged" if before == after else f"{(after - before) / before:+.1%}"


def _op(place: Place | None) -> str:
    return f"{printable(place.op)}{_at(place.location)}" if place else ""


def _at(location: Sequence[Frame]) -> str:
    return f" at {_where(location)}" if location else ""


def _where(location: Sequence[Frame]) -> str:
    """The innermost frame is often in a library, so its caller is shown too."""
    frames = (f"{printable(file)}:{line}" + (f":{column}" if column else "") for file, line, column in location)
    return " from ".join(list(frames)[:_MOST_FRAMES])


def _table(rows: Sequence[Sequence[str]], alignments: str) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True))
