"""A snapshot of how much memory each function holds, as plain data that outlives any change to the IR."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ir_opt.analysis.arena.packings import packings
from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.flow.graphs import reachable
from ir_opt.analysis.function import FunctionAnalyses, ModuleAnalyses
from ir_opt.analysis.peak.ledger import Kind, Site
from ir_opt.analysis.peak.outline import Outline
from ir_opt.analysis.peak.ownership import never_freed
from ir_opt.analysis.peak.path import Usage, space_of
from ir_opt.analysis.peak.residents import argument_bytes, weight_bytes
from ir_opt.analysis.peak.sizes import Invocation, Sizes
from ir_opt.analysis.peak.walk import usage_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.units import size_text

Frame = tuple[str, int, int]
"""A file, line and column."""

_MOST_FRAMES = 16


class Place(NamedTuple):
    op: str
    position: int
    """Among the function's ops in running order, from 0."""
    location: tuple[Frame, ...]
    """The frames of the op's `loc`, innermost first, or else where the op was read."""


class Buffer(NamedTuple):
    name: str
    type: str | None
    kind: Kind
    size: int | None
    origin: Place
    end: int
    """The last position at which it may be alive."""
    count_at_peak: int
    """More than 1 for a buffer that a loop carries or leaks."""
    is_never_freed: bool


class ArenaBuffer(NamedTuple):
    name: str
    type: str
    offset: int
    size: int
    spans: Sequence[tuple[int, int]]
    """The first and the last position of each stretch in which it may be needed."""
    origin: Place


class Arena(NamedTuple):
    name: str
    buffers: list[ArenaBuffer]
    is_counted: bool
    """In the peak. A global or an argument is not."""
    is_global: bool

    @property
    def size(self) -> int:
        return max(buffer.offset + buffer.size for buffer in self.buffers)


class SpaceProfile(NamedTuple):
    peak: int
    is_lower_bound: bool
    peak_place: Place | None
    floor: int
    """The largest op's need."""
    floor_place: Place | None
    allocations: int
    buffers: list[Buffer]
    caveats: list[tuple[Place, str]]
    """Why the peak may be higher, other than a buffer of unknown size."""
    timeline: list[tuple[int, int]]
    """Each position at which the live bytes change, and their number from there on."""
    arenas: Sequence[Arena] = ()

    @property
    def uncounted_arena_bytes(self) -> int:
        return sum(arena.size for arena in self.arenas if not arena.is_counted)

    def bound_text(self, size: int) -> str:
        return f"at least {size_text(size)}" if self.is_lower_bound else size_text(size)


NOTHING = SpaceProfile(0, False, None, 0, None, 0, [], [], [(0, 0)])


class FunctionProfile(NamedTuple):
    name: str
    location: tuple[Frame, ...]
    op_count: int
    spaces: dict[str | None, SpaceProfile]
    """The default memory space is None."""
    weights: int | None
    """The bytes of its module's globals, if all are known."""
    arguments: int | None
    is_internal: bool
    """Each of its runs is part of the profile of a function that is not, with the arguments that it really gets."""


def profile(root: Operation, arguments_of: Callable[[Operation], Sequence[StaticValue]]) -> list[FunctionProfile]:
    """Of each function under `root`, given what is known of its leading arguments."""
    return profile_functions(functions(root), arguments_of)


def profile_functions(
    wanted: Iterable[Operation], arguments_of: Callable[[Operation], Sequence[StaticValue]]
) -> list[FunctionProfile]:
    """A call of any other function counts as that of an external one."""
    bodies, analyses = dict.fromkeys(wanted), ModuleAnalyses()
    with room_to_recurse():
        outlines = {function: Outline(analyses.of(function), bodies) for function in bodies}
        sizes = Sizes(outlines)
        invocations = [sizes.invoke(function, arguments_of(function)) for function in bodies]
        spaces = _spaces_of(invocations, sizes)
        for invocation, found in spaces.items():
            for space, arena in _arenas(invocation.outline.analyses):
                counted = found.get(space, NOTHING)
                found[space] = counted._replace(arenas=[*counted.arenas, arena])
    weights = {module: weight_bytes(module) for module in {function.parent for function in bodies}}
    internal = _internal_functions(outlines)
    return [
        FunctionProfile(
            name=qualified_name(function),
            location=_location(function),
            op_count=len(invocation.outline.position),
            spaces=spaces[invocation],
            weights=weights[function.parent],
            arguments=argument_bytes(invocation),
            is_internal=function in internal,
        )
        for function, invocation in zip(bodies, invocations, strict=True)
    ]


def qualified_name(function: Operation) -> str:
    """`@module::@function`"""
    scopes = [op for op in function.ancestors() if op is function or (op.parent and op.symbol_name is not None)]
    return "::".join(describe(op) for op in reversed(scopes))


def _spaces_of(invocations: Sequence[Invocation], sizes: Sizes) -> dict[Invocation, dict[str | None, SpaceProfile]]:
    """The memory spaces that each one uses. `sizes` also has the invocations that their calls make."""
    spaces: dict[Invocation, dict[str | None, SpaceProfile]] = {invocation: {} for invocation in invocations}
    for space in _spaces_in(invocation.outline for invocation in invocations):
        usages: dict[Invocation, Usage] = {}
        for invocation in sizes.finished.values():
            usage = usages[invocation] = usage_of(invocation, space, usages)
            if invocation in spaces and (usage.sites or usage.caveats):
                spaces[invocation][space] = _space_profile(usage)
    return spaces


def _internal_functions(outlines: Mapping[Operation, Outline]) -> set[Operation]:
    """The private ones that an entry point leads to, and that only calls which the profile follows name."""
    callees = {function: list(outline.callees.values()) for function, outline in outlines.items()}
    private = {callee for called in callees.values() for callee in called if is_private(callee)}
    for outline in outlines.values() if private else ():
        mentions = [op for op in outline.position if op not in outline.callees and Call.callee(op)]
        private.difference_update(map(outline.analyses.calls.callee, mentions))
    return private.intersection(reachable((function for function in outlines if function not in private), callees))


def _arenas(analyses: FunctionAnalyses) -> Iterator[tuple[str | None, Arena]]:
    for arena, contents in packings(analyses).items():
        buffers = []
        for op, offset, size, spans in contents:
            origin = Place(op.name, analyses.order.positions[op], _location(op))
            buffers.append(ArenaBuffer(op.result.name or "%?", str(op.result.type), offset, size, spans, origin))
        is_counted = analyses.aliases.node(arena) in analyses.aliases.fresh
        is_global = not is_counted and analyses.views.root(arena).defining_op is not None
        yield space_of(arena), Arena(arena.name or "%?", buffers, is_counted, is_global)


def _spaces_in(outlines: Iterable[Outline]) -> list[str | None]:
    new = (buffer for outline in outlines for op in outline.position for buffer in outline.new_buffers(op))
    return sorted({space_of(buffer) for buffer in new}, key=lambda space: space or "")


def _space_profile(usage: Usage) -> SpaceProfile:
    levels, at_peak = usage.levels, Counter[Site]()
    for held in usage.at_peak:
        at_peak[held.site] += held.count
    is_never_freed = never_freed(usage.outline.analyses.aliases)

    def place(op: Operation) -> Place:
        return Place(op.name, usage.outline.position.get(op, 0), _location(op))

    def buffer(site: Site) -> Buffer:
        name = (site.value.name or "%?") if site.value else describe(usage.outline.callees[site.op])
        type = str(site.value.type) if site.value else None
        end = len(levels) - 1 if site.end is None else site.end
        is_lost = site.kind in (Kind.HEAP, Kind.RETURNED) and site.value is not None and is_never_freed(site.value)
        return Buffer(name, type, site.kind, site.size, place(site.op), end, at_peak[site], is_lost)

    sites = sorted(usage.sites.values(), key=lambda site: site.start)
    return SpaceProfile(
        peak=usage.peak,
        is_lower_bound=usage.is_lower_bound,
        peak_place=place(usage.peak_op) if usage.peak_op else None,
        floor=usage.floor,
        floor_place=place(usage.floor_op) if usage.floor_op else None,
        allocations=sum(site.kind in (Kind.HEAP, Kind.STACK) for site in sites),
        buffers=[buffer(site) for site in sites],
        caveats=[(place(op), reason) for op, reason in usage.caveats],
        timeline=[(n, level) for n, level in enumerate(levels) if not n or level != levels[n - 1]],
    )


def _location(op: Operation) -> tuple[Frame, ...]:
    written = op.written_location
    if frames := tuple(islice(written.file_positions(), _MOST_FRAMES)) if written else ():
        return frames
    at = op.position
    return ((at.source.name, at.line, at.column),) if at else ()
