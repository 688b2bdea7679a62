"""The history of a buffer that a function allocates: each op that touches it, in order.

Model: the ops of the allocation's trace, which all run exactly as often as the allocation does. A use inside a
region, a branch or a loop belongs to the op of the trace that holds it.
Invariant: up to the first access that `loses_track`, nothing but these accesses reads or writes the buffer.
Not tried: anything after that access; buffers that other threads may use, or that unreachable code mentions.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.flow.order import start_of
from ir_opt.analysis.lifetime.fences import Fences
from ir_opt.analysis.lifetime.frees import compared_by, freed_by
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.effects import effects_of, timing_of
from ir_opt.ir.interfaces import Allocation, Asynchronous, ConditionalFree, holds, select
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.operation import Operation

_FEW = 16


class Histories:
    """Reads each history from the IR as it is when asked, so a pass may rewrite one buffer after another.

    That holds while the pass adds no alias but views, and no block.
    """

    def __init__(self, graph: AliasGraph, fences: Fences) -> None:
        self.graph = graph
        self.fences = fences

    def __iter__(self) -> Iterator[History]:
        for op in self.allocations():
            if history := self.of(op):
                yield history

    def allocations(self) -> list[Operation]:
        return [op for op in map(self.graph.order.ops.__getitem__, self.graph.allocating) if op.implements(Allocation)]

    def of(self, op: Operation) -> History | None:
        """Only for a heap buffer that starts out empty."""
        allocation = op.interface(Allocation)
        if not allocation or allocation.on_stack or len(op.results) != 1 or not holds(allocation.uninitialized, op):
            return None
        history = None if self.fences.is_shared(op) else History(op, allocation, self.graph)
        return history if history and history.is_complete else None


class Access:
    """An op of the allocation's trace, with the uses of the buffer in it.

    A use in a block between two of the trace's belongs to the terminator before that block.
    """

    def __init__(self, history: History, op: Operation, place: tuple[int, int]) -> None:
        # Not the history itself: the command line runs with the cyclic collector off.
        self._is_whole, self._graph, self._trace = history.is_whole, history.graph, history.trace
        self.op = op
        self.place = place
        self.users: dict[Operation, None] = {}

    def operands(self, user: Operation) -> list[int]:
        """Where a user has the buffer or a view of it."""
        return [number for number, value in enumerate(user.operands) if value in self._is_whole]

    @property
    def is_one_op(self) -> bool:
        return len(self.users) == 1 and self.op in self.users

    @cached_property
    def overwrites(self) -> bool:
        """It is certain to set every element, and reads none."""
        effects = effects_of(self.op) if self.is_one_op else None
        if effects is None or not (overwritten := effects.overwritten_operands):
            return False
        operands = self.operands(self.op)
        return any(self._is_whole[self.op.operands[n]] for n in operands) and set(operands) <= set(overwritten)

    @property
    def may_write(self) -> bool:
        written = ((user, effects_of(user)) for user in self.users)
        return any(not e or not set(e.written_operands).isdisjoint(self.operands(user)) for user, e in written)

    def needs_contents(self, user: Operation) -> bool:
        """As opposed to just the buffer's sizes."""
        effects = effects_of(user)
        return effects is None or any(value in self._is_whole for value in effects.accessed)

    @cached_property
    def is_free(self) -> bool:
        """It certainly frees the buffer, and does nothing else."""
        op = self.op
        buffers = freed_by(op) if self.is_one_op else []
        if len(buffers) != 1 or buffers[0] not in self._is_whole or op.results or compared_by(op):
            return False
        if conditional := op.interface(ConditionalFree):
            return all(constant_of(condition) for condition in select(conditional.conditions, op))
        return len(op.operands) == 1

    @cached_property
    def loses_track(self) -> bool:
        """From here on the buffer may be freed, or reached other than through its views."""
        passing_on = self._graph.passing_on
        for user in self.users:
            if user in passing_on or user in self._graph.freeing or user.next is None:
                return True
            for around in user.ancestors() if user is not self.op else ():
                if around in passing_on and (Asynchronous in timing_of(around).interfaces or not effects_of(around)):
                    return True
                if around.block and self.op.block and around.block.region is self.op.block.region:
                    break
        return False

    @property
    def end(self) -> InsertionPoint:
        """The first point after it. It must not be the last access."""
        if self.op.next:
            return InsertionPoint(self.op.next)
        start = start_of(self._trace[self.place[0] + 1])
        return InsertionPoint.after(start) if isinstance(start, Operation) else InsertionPoint.at_block_begin(start)


class History:
    def __init__(self, op: Operation, allocation: Allocation, graph: AliasGraph) -> None:
        self.op = op
        self.value = op.results[0]
        self.allocation = allocation
        self.graph = graph
        self.trace = graph.order.trace(op.block)
        self.is_whole = {self.value: True}
        """For the buffer and each view of it: whether that has all of its elements."""
        self.views: list[Operation] = []
        """The views in the trace that may be moved or repeated, each after its source. They are no accesses."""
        self.is_complete = True
        accesses: dict[Operation, Access] = {}
        values = [self.value]
        for value in values:
            for user in value.users:
                if user.block not in graph.order.starts:
                    self.is_complete = False
                    continue
                top, place = self.place_of(user)
                effects = effects_of(user) if user.results else None
                if effects and effects.viewed is value:
                    values.append(user.results[0])
                    self.is_whole[user.results[0]] = self.is_whole[value] and effects.is_whole_view
                    is_only_a_view = effects.is_pure_view and not any(result.users for result in user.results[1:])
                    if top is user and is_only_a_view and user not in graph.passing_on:
                        self.views.append(user)
                        continue
                if top not in accesses:
                    accesses[top] = Access(self, top, place)
                accesses[top].users[user] = None
        self.accesses = sorted(accesses.values(), key=attrgetter("place"))
        # In a region whose ops come in any order, a use may stand above the allocation.
        self.is_complete &= all(access.place > self.place_of(op)[1] for access in self.accesses[:1])

    def place_of(self, op: Operation) -> tuple[Operation, tuple[int, int]]:
        """The op of the trace that `op` belongs to, and a key that sorts those."""
        trace, starts = self.trace, self.graph.order.starts
        while op.block and op.block.region is not trace[0].region:
            op = op.block.region.owner
        if op.block is trace[0]:
            return op, (0, op.order)
        assert op.block
        index = max(0, bisect_right(trace, starts[op.block], key=starts.__getitem__) - 1)
        top = op if op.block is trace[index] else trace[index].last
        assert top
        return top, (index, top.order)

    def views_above(self, op: Operation) -> list[Operation]:
        """In the order in which they stand."""
        limit = self.place_of(op)[1]
        places = {view: self.place_of(view)[1] for view in self.views}
        return sorted((view for view in self.views if places[view] < limit), key=places.__getitem__)

    def erase_unused_views(self) -> None:
        for view in reversed(self.views):
            if not view.results[0].users:
                view.erase()
        self.views = []


def has_work_between(first: Operation, access: Operation) -> bool:
    """Passing a few views and other allocations for the same op would only shuffle the text."""
    op = first.next
    for _ in range(_FEW):
        if op is access:
            return False
        if op is None or not (_is_needed_by(op, access) or ((effects := effects_of(op)) and effects.is_pure_view)):
            break
        op = op.next
    return True


def _is_needed_by(op: Operation, user: Operation) -> bool:
    return op.implements(Allocation) and any(user in result.users for result in op.results)
