"""`--max-peak`: holds each function's peak against a limit. What cannot be shown to fit does not pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.find_functions import functions, unbufferized
from ir_opt.analysis.function import FunctionAnalyses, ModuleAnalyses
from ir_opt.analysis.peak.excess import error_at_peak
from ir_opt.analysis.peak.profile import FunctionProfile, SpaceProfile
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.operation import Operation
from ir_opt.units import parse_size, size_text

_MOST_NOTES = 6
_DEFAULT_SPACE = "0"
"""As MLIR numbers it."""


class Gate:
    """`SPACE=SIZE` is for that memory space. A plain `SIZE` is for each of the others, on its own."""

    def __init__(self, options: Sequence[str]) -> None:
        self._limits = dict(map(_parse, options))
        self._spaces_seen: dict[str, None] = {}
        self._has_seen_function = False

    def errors(self, root: Operation, profiles: Sequence[FunctionProfile]) -> list[Diagnostic]:
        """`profiles` are those of `root` as it is now."""
        self._has_seen_function |= bool(profiles)
        if warning := unbufferized(root, also_nested=True):
            return [warning._replace(severity="error", message=f"cannot check --max-peak: {warning.message}")]
        measured = dict(zip(functions(root), profiles, strict=True))
        analyses, global_arenas = ModuleAnalyses(), _global_arenas(measured)
        errors = []
        with room_to_recurse():
            for function, profile in measured.items():
                for space in profile.spaces:
                    limit = self._limit_in(space)
                    if limit is not None:
                        errors.append(_check(analyses.of(function), profile, space, limit, global_arenas[space]))
        return [error for error in errors if error]

    def _limit_in(self, space: str | None) -> int | None:
        name = space or _DEFAULT_SPACE
        self._spaces_seen[name] = None
        return self._limits.get(name, self._limits.get(None))

    def warnings(self) -> Iterator[Diagnostic]:
        """After the last module. An empty input, or a misspelt memory space, would otherwise pass in silence."""
        if not self._has_seen_function:
            yield Diagnostic("warning", "--max-peak has checked nothing: the input has no function with a body")
            return
        used = ", ".join(space for space in self._spaces_seen if space != _DEFAULT_SPACE)
        for space in self._limits:
            if space is not None and space not in self._spaces_seen:
                message = f"--max-peak names the memory space {space}, in which nothing is allocated"
                yield Diagnostic("warning", message + (f"; the input has {used}" if used else ""))


@dataclass
class _GlobalArenas:
    """Those of one memory space. They take their room whichever function runs, so each counts for every function."""

    size: int = 0
    notes: list[Diagnostic] = field(default_factory=list)


def _global_arenas(measured: Mapping[Operation, FunctionProfile]) -> defaultdict[str | None, _GlobalArenas]:
    found: defaultdict[str | None, _GlobalArenas] = defaultdict(_GlobalArenas)
    for function, profile in measured.items():
        for space, peak in profile.spaces.items():
            for arena in peak.arenas:
                if arena.is_global:
                    message = f"the arena of {profile.name} holds {size_text(arena.size)}: it is a global"
                    found[space].size += arena.size
                    found[space].notes.append(note(message, function.position))
    return found


def _check(
    analyses: FunctionAnalyses, profile: FunctionProfile, space: str | None, limit: int, global_arenas: _GlobalArenas
) -> Diagnostic | None:
    peak, position = profile.spaces[space], analyses.function.position
    # An internal function is lent its arena, which its callers have counted.
    arguments = [] if profile.is_internal else [a for a in peak.arenas if not (a.is_counted or a.is_global)]
    total = peak.peak + global_arenas.size + sum(arena.size for arena in arguments)
    needs = f"{profile.name} needs {peak.bound_text(total)}" + (f" in memory space {space}" if space else "")
    option = f"--max-peak={size_text(limit)}"
    if total > limit:
        error = error_at_peak(f"{needs}, which is {size_text(total - limit)} over {option}", peak, analyses)
        notes = [note(f"{a.name} holds {size_text(a.size)}: it is the arena", position) for a in arguments]
        return error._replace(notes=(*notes, *global_arenas.notes[:_MOST_NOTES], *error.notes))
    if peak.is_lower_bound and not profile.is_internal:
        message = f"{needs}, and may need more than {option}; --arg-shapes can give the sizes of its arguments"
        return Diagnostic("error", message, position, tuple(_unknowns(peak, analyses.order.ops)[:_MOST_NOTES]))
    return None


def _parse(text: str) -> tuple[str | None, int]:
    space, _, size = text.rpartition("=")
    try:
        return space.strip() or None, parse_size(size)
    except ValueError:
        raise MLIRError(f"option '--max-peak' takes a size such as 4MiB, 4MB, 512k or 65536, not '{size}'") from None


def _unknowns(peak: SpaceProfile, ops: Sequence[Operation]) -> list[Diagnostic]:
    sizes = [(each.origin, f"the size of {each.name} is unknown") for each in peak.buffers if each.size is None]
    return [note(reason, ops[place.position].position) for place, reason in (*sizes, *peak.caveats)]
