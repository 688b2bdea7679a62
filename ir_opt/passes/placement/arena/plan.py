"""Puts a function's buffers at fixed offsets in one arena for each memory space.

The frees go first, so that they prolong no life. Then come lifetimes, interference and assignment, and last the views.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.arena.assignment import assign, extent
from ir_opt.analysis.arena.interference import Interference, Slot, interference
from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.flow.order import start_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.ownership import Ownerships
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.operation import Operation
from ir_opt.ir.term import Term
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.frees.alias_checks import simplify_alias_checks
from ir_opt.passes.placement.arena.choice import Choice
from ir_opt.passes.placement.arena.frees import remove_frees
from ir_opt.passes.placement.arena.needs import Need, dense, maker_of
from ir_opt.passes.placement.arena.pools import Pool, pools
from ir_opt.passes.placement.arena.sources import MODES, Sources
from ir_opt.passes.placement.arena.views import Place, copy_out, replace_allocations
from ir_opt.rewrite.maker import Maker
from ir_opt.units import size_text

_MOST_NEIGHBOURS_NAMED = 8


@dataclass(frozen=True)
class PlanArena(BufferPass):
    """Put the buffers of bounded size at fixed offsets in one allocation, a global or an argument."""

    name = "plan-arena"

    arena_mode: str = field(
        default="allocate", metadata={"help": "Where the arena comes from: allocate, global or arg."}
    )

    def __post_init__(self) -> None:
        if self.arena_mode not in MODES:
            raise MLIRError(f"arena-mode of pass '{self.name}' is allocate, global or arg, not '{self.arena_mode}'")

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        sources = Sources(root, self.arena_mode, context.analyses.of(root, self.conservative).calls, context.report)
        for function in sources.callees_first():
            context.function = function
            _Planner(context.analyses.of(function, self.conservative), sources, context).run()
        context.function = None


class _Planner:
    """Of one function."""

    def __init__(self, analyses: FunctionAnalyses, sources: Sources, context: PassContext) -> None:
        self.analyses, self.sources, self.context = analyses, sources, context
        self.function = analyses.function
        self.pools: list[Pool] = []
        self.ways_out: list[Operation] = []
        self.places: dict[tuple[int, int], Place | Value] = {}
        """By the numbers of a pool and of a slot in it."""

    def run(self) -> None:
        choice = self._choose()
        spaces = dict.fromkeys(map(_space, choice.placed))
        if not (spaces and self.sources.has_arenas_for(self.function, spaces)):
            return
        remove_frees(choice.frees, self.analyses)
        self.pools, self.ways_out = pools(self.analyses, choice.placed), self.analyses.edges.returns
        entry = self.function.regions[0].blocks[0]
        start = start_of(entry)
        point = InsertionPoint.after(start) if isinstance(start, Operation) else InsertionPoint.at_block_begin(start)
        maker = Maker(point, self.function)
        for number in choice.copied_out:
            self._allocate_result(number, choice, maker)
        by_space: defaultdict[Term | None, dict[tuple[int, int], Slot]] = defaultdict(dict)
        for n, pool in enumerate(self.pools):
            unplaced = {(n, k): slot for k, slot in enumerate(pool.slots) if (n, k) not in self.places}
            by_space[_space(next(iter(pool.holders)))] |= unplaced
        for space, slots in by_space.items():
            if slots:
                self._pack(space, slots, maker)
        for n, pool in enumerate(self.pools):
            replace_allocations(pool, [self.places[n, k] for k in range(len(pool.slots))])
        self.context.statistics["buffers placed"] += len(choice.placed)

    def _choose(self) -> Choice:
        analyses, context = self.analyses, self.context
        if analyses.aliases.address_ops:  # The lists of addresses that mlir-opt makes look like escapes.
            simplify_alias_checks(analyses, context)
        keeps_arenas = self.sources.mode_of(self.function) == "allocate"
        choice = Choice(analyses, Ownerships(context.analyses_like(analyses)), keeps_arenas)
        for buffer, (reason, op) in choice.left.items():
            notes = [note("here", op.position)] if op else []
            context.remark(maker_of(buffer), f"{_name(buffer)} stays out of the arena: {reason}", *notes)
            context.statistics["buffers left out"] += 1
        return choice

    def _allocate_result(self, number: int, choice: Choice, maker: Maker) -> None:
        """Until the function returns, the result's buffer serves as a slot for what may become that result alone."""
        type = next(op for op in self.ways_out if op.has_trait(Trait.RETURN)).operands[number].type
        assert isinstance(type, MemRefType)
        own = {buffer for buffer in choice.copied_out[number] if buffer.type == type and type.layout is None}
        others = {buffer for n, buffers in choice.copied_out.items() if n != number for buffer in buffers}
        with_own = (n for n, pool in enumerate(self.pools) if not own.isdisjoint(pool.holders))
        fit = [n for n in with_own if others.isdisjoint(self.pools[n].holders)]
        host = max(fit, key=lambda n: len(self.pools[n].slots), default=None)
        guests = [*choice.copied_out[number], *(() if host is None else self.pools[host].holders)]
        alignment = max(choice.placed[buffer].alignment for buffer in guests)
        result = maker.allocate(dense(type), alignment)
        result.name = "%result"
        if host is not None:
            self.places[host, 0] = result
        for op in self.ways_out:
            if not op.has_trait(Trait.RETURN):
                Maker.before(op).free(result)
                continue
            copy_out(op, number, result, may_be_there=host is not None)
            self.context.remark(op, f"result {number} is allocated once, and filled from the arena if it ends there")

    def _pack(self, space: Term | None, keyed: dict[tuple[int, int], Slot], maker: Maker) -> None:
        slots = list(keyed.values())
        conflicts = interference(slots)
        offsets = assign(slots, conflicts)
        need = Need(extent(slots, offsets), max(slot.alignment for slot in slots))
        arena = self.sources.arena(self.function, space, need, maker, self.ways_out)
        self.places |= {key: Place(arena, offset) for key, offset in zip(keyed, offsets, strict=True)}
        self.context.statistics["arena bytes"] += need.size
        if self.context.explain:
            takers = [next(b for b, held in self.pools[n].holders.items() if len(held) >= k) for n, k in keyed]
            where = f" in memory space {space}" if space else ""
            message = f"the arena of {describe(self.function)}{where} takes {size_text(need.size)}"
            message += f", and at most {size_text(conflicts.load)} of it is live at once"
            self.context.remark(self.function, message, *_steps(takers, slots, conflicts, offsets))


def _steps(
    buffers: Sequence[Value], slots: Sequence[Slot], conflicts: Interference, offsets: Sequence[int]
) -> Iterator[Diagnostic]:
    """For each slot, what the three steps made of it."""
    for number, (buffer, slot) in enumerate(zip(buffers, slots, strict=True)):
        text = f"{_name(buffer)}: live at {', '.join(f'{first}-{last}' for first, last in slot.spans)}; "
        if conflicts.neighbours and (others := conflicts.neighbours[number]):
            text += f"apart from {', '.join(_name(buffers[n]) for n in others[:_MOST_NEIGHBOURS_NAMED])}"
            text += f" and {rest} more; " if (rest := len(others) - _MOST_NEIGHBOURS_NAMED) > 0 else "; "
        yield note(f"{text}{slot.size} bytes at {offsets[number]}", maker_of(buffer).position)


def _space(buffer: Value) -> Term | None:
    assert isinstance(buffer.type, MemRefType)
    return buffer.type.memory_space


def _name(buffer: Value) -> str:
    return buffer.name or "this buffer"
