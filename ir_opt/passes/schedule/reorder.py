"""Reorders independent ops where that lowers the peak.

It works on runs of ops whose effects and sizes are all known, so the buffers that are alive at the ends of a run stay
the same. It tries a few list schedules, counts each exactly, and keeps the best only if it beats the order as it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import groupby

from ir_opt.analysis.access.dependences import Dependences, has_hidden_effects
from ir_opt.analysis.access.footprints import footprints_of, structure_of
from ir_opt.analysis.access.polynomials import estimate
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import CurrentDevice
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import MemoryPass, PassContext

_GUARDS = "assertions, printing and all other state"


@dataclass(frozen=True)
class ReorderOps(MemoryPass):
    """Run independent ops in an order that holds less at once."""

    name = "reorder-ops"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        dependences, levels = analyses.dependences, Levels(analyses.function)
        for block in analyses.order.blocks_with_buffers():
            heights = dict(zip(block, levels.estimated_levels(block), strict=True))
            runs = [run for exact in levels.exact_runs(block) for run in _movable_runs(exact, dependences)]
            # A run below the best that the higher ones reach is not worth disturbing.
            reached = max((heights[op] for op in heights.keys() - {op for run in runs for op in run}), default=0)
            for run in sorted(runs, key=lambda run: -max(map(heights.__getitem__, run))):
                if (height := max(map(heights.__getitem__, run))) <= reached:
                    break
                best = min(
                    Graph(run, dependences, levels).schedules(), key=lambda ops: max(levels.estimated_levels(ops))
                )
                saved = max(levels.estimated_levels(run)) - max(levels.estimated_levels(best))
                if saved > 0:
                    context.remark(
                        max(run, key=heights.__getitem__),
                        f"the ops around this one are reordered, which saves {saved} bytes",
                    )
                    context.statistics["runs reordered"] += 1
                    end = run[-1].next
                    for op in best:
                        op.move_to(block, end)
                reached = max(reached, height - max(saved, 0))


def _movable_runs(ops: list[Operation], dependences: Dependences) -> Iterator[list[Operation]]:
    for is_movable, run in groupby(ops, lambda op: _is_movable(op, dependences)):
        if is_movable:
            yield list(run)


def _is_movable(op: Operation, dependences: Dependences) -> bool:
    """It ends, and has no effect but on memory that it names. An assertion of its own may guard what follows."""
    effects = effects_of(op)
    if (
        not effects
        or not dependences.is_understood(op)
        or op.implements(CurrentDevice)
        or op.has_trait(Trait.LEADS_BLOCK)
    ):
        return False
    if is_empty_allocation(op) or is_plain_free(op):
        return (
            dependences.histories.fences.is_unfenced(op)
            if op.results
            else not dependences.histories.fences.is_observed(dependences.root(effects.freed[0]))
        )
    is_nest = op.implements(Counts) and all(inner.implements(Counts) or not inner.regions for inner in op.walk())
    return is_nest or structure_of(op) is not None or op.implements(Subscripts) or effects.is_stateless


class Graph:
    """The ops of a run by number, each with those that must come before it."""

    def __init__(self, ops: list[Operation], dependences: Dependences, levels: Levels) -> None:
        self.ops = ops
        self.changes = [estimate(change.allocated) - estimate(change.freed) for change in map(levels.change_at, ops)]
        self.before: list[dict[int, None]] = [{} for _ in ops]
        self.is_lazy = [False] * len(ops)
        """It reads no memory, so it can wait until something needs it: an allocation, a view, a fill."""
        numbers: dict[Operation, int] = {}  # Only of earlier ops: in an unknown region, uses may form a cycle.
        last_write: dict[Hashable, int] = {}
        reads: defaultdict[Hashable, list[int]] = defaultdict(list)
        for number, op in enumerate(ops):
            makers = (value.defining_op for inner in op.walk() for value in inner.operands)
            self.before[number] = {numbers[maker]: None for maker in makers if maker in numbers and maker}
            numbers[op] = number
            touched, is_reading = self._memory(op, dependences)
            self.is_lazy[number] = not is_reading and self.changes[number] >= 0
            if _GUARDS in last_write and (op.operands or op.regions):  # An assertion may be what makes these valid.
                self.before[number][last_write[_GUARDS]] = None
            for memory, writes in touched.items():
                self.before[number].update(dict.fromkeys([last_write[memory]] if memory in last_write else []))
                if writes:
                    self.before[number].update(dict.fromkeys(reads.pop(memory, ())))
                    last_write[memory] = number
                else:
                    reads[memory].append(number)
        self.after: list[list[int]] = [[] for _ in ops]
        for number, earlier in enumerate(self.before):
            for other in earlier:
                self.after[other].append(number)

    def _memory(self, op: Operation, dependences: Dependences) -> tuple[dict[Hashable, bool], bool]:
        """Whether it writes each piece of memory that it touches, and whether it reads any."""
        touched: dict[Hashable, bool] = {}
        is_reading = False
        for use in dependences.uses(op):
            footprints = footprints_of(op, use.user, [use.number], dependences.calls)
            is_reading |= any(footprint.reads for footprint in footprints)
            if not dependences.is_constant(use.root):
                memory = use.root if dependences.is_apart(use.root, self.ops[-1]) else "all other memory"
                touched[memory] = touched.get(memory) or is_plain_free(op) or any(each.writes for each in footprints)
        if has_hidden_effects(op):
            touched[_GUARDS] = is_reading = True
        return touched, is_reading

    def schedules(self) -> Iterator[list[Operation]]:
        work = [number for number, change in enumerate(self.changes) if not self.is_lazy[number] and change == 0]
        results = [number for number in work if not self._is_needed(number)]
        yield _Schedule(self).run(work)
        yield _Schedule(self).run(results)  # Each op waits until one that needs it is due.

    def _is_needed(self, number: int) -> bool:
        return any(self.changes[later] >= 0 for later in self.after[number])


class _Schedule:
    """Takes ops in a given order, each after all that it needs. Meanwhile it takes any that frees what it allocates."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.placed: dict[int, None] = {}
        self.waiting = [len(earlier) for earlier in graph.before]
        self.candidates: list[int] = []

    def run(self, order: Iterable[int]) -> list[Operation]:
        for number in range(len(self.graph.ops)):
            if self.graph.changes[number] < 0 and not self.graph.before[number]:
                self._place(number)
        for goal in (*order, *range(len(self.graph.ops))):
            pending = [(goal, False)]
            while pending:
                number, is_ready = pending.pop()
                if number in self.placed:
                    continue
                if is_ready:
                    self._place(number)
                    self._take_gains()
                else:
                    pending.append((number, True))
                    pending += [(other, False) for other in sorted(self.graph.before[number], key=self._urgency)]
        return [self.graph.ops[number] for number in self.placed]

    def _urgency(self, number: int) -> tuple[bool, int]:
        """The last in this order is taken first: real work before what can wait, and otherwise as in the text."""
        return not self.graph.is_lazy[number], -number

    def _place(self, number: int) -> None:
        """And each free that then waits for nothing."""
        graph, due = self.graph, [number]
        for placed in due:
            self.placed[placed] = None
            for later in graph.after[placed]:
                self.waiting[later] -= 1
                if graph.changes[later] >= 0:
                    if not graph.is_lazy[placed]:
                        heappush(self.candidates, later)
                elif not self.waiting[later]:
                    due.append(later)
                elif self.waiting[later] == 1:  # That op now frees something.
                    heappush(self.candidates, next(other for other in graph.before[later] if other not in self.placed))

    def _take_gains(self) -> None:
        graph = self.graph
        while self.candidates:
            number = heappop(self.candidates)
            if number in self.placed or graph.is_lazy[number] or (helpers := self._lazy_needs(number)) is None:
                continue
            frees = (later for later in graph.after[number] if graph.changes[later] < 0 and self.waiting[later] == 1)
            if sum(graph.changes[other] for other in (*helpers, *frees)) <= 0:
                for other in (*helpers, number):
                    self._place(other)

    def _lazy_needs(self, number: int) -> list[int] | None:
        """The ops that it still needs, if all of them can be had at once."""
        found, pending = set[int](), [number]
        while pending:
            for other in self.graph.before[pending.pop()]:
                if other not in self.placed and other not in found:
                    if not self.graph.is_lazy[other] or len(found) > 32:
                        return None
                    found.add(other)
                    pending.append(other)
        return sorted(found)
