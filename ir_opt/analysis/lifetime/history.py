"""The history of a buffer that a function allocates: each op that touches it, in order."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from ir_opt.analysis.alias.graph import AliasGraph, is_in_default_space
from ir_opt.analysis.flow.order import start_of
from ir_opt.analysis.functions import meaning_of
from ir_opt.analysis.lifetime.frees import compared_by, freed_by, is_pure_view
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, Asynchronous, ConditionalFree, Effects, holds, positions, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

_FEW = 16


def local_buffers(graph: AliasGraph) -> Iterator[LocalBuffer]:
    """Each is described when its turn comes, as the IR is then."""
    for op in [op for op in map(graph.order.ops.__getitem__, graph.allocating) if op.implements(Allocation)]:
        if buffer := local_buffer(op, graph):
            yield buffer


def local_buffer(op: Operation, graph: AliasGraph) -> LocalBuffer | None:
    """Only for a heap buffer that starts out empty, and that no other thread uses between barriers."""
    allocation = op.interface(Allocation)
    if not allocation or allocation.on_stack or len(op.results) != 1 or not holds(allocation.uninitialized, op):
        return None
    if not is_in_default_space(op.results[0]) and any(graph.barriers_for(op.results[0].type)):
        return None
    buffer = LocalBuffer(op, allocation, graph)
    # In a region whose ops come in any order, a use may stand above the allocation.
    return buffer if all(step.place > buffer.place_of(op)[1] for step in buffer.steps[:1]) else None


class Step:
    """An op of the allocation's trace, with the uses of the buffer in it.

    A use in a block between two of the trace's belongs to the terminator before that block.
    """

    def __init__(self, buffer: LocalBuffer, op: Operation, place: tuple[int, int]) -> None:
        # Not the buffer itself: the command line runs with the cyclic collector off.
        self._is_whole, self._graph, self._trace = buffer.is_whole, buffer.graph, buffer.trace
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
        effects = meaning_of(self.op).get(Effects)
        if effects is None or not effects.overwrites or not self.is_one_op:
            return False
        operands = self.operands(self.op)
        is_covered = any(self._is_whole[self.op.operands[number]] for number in operands)
        return is_covered and set(operands) <= set(positions(effects.overwrites, self.op))

    @property
    def may_write(self) -> bool:
        return any(self._does(user, "writes", "overwrites") for user in self.users)

    def needs_contents(self, user: Operation) -> bool:
        """As opposed to just the buffer's sizes."""
        return self._does(user, "reads", "writes")

    def _does(self, user: Operation, *kinds: str) -> bool:
        effects = meaning_of(user).get(Effects)
        if effects is None:
            return True
        return any(not set(positions(getattr(effects, kind), user)).isdisjoint(self.operands(user)) for kind in kinds)

    @cached_property
    def is_free(self) -> bool:
        """It certainly frees the buffer, and does nothing else."""
        op = self.op
        buffers = freed_by(op) if self.is_one_op else []
        if len(buffers) != 1 or buffers[0] not in self._is_whole or op.results or compared_by(op, buffers):
            return False
        conditional = op.interface(ConditionalFree)
        return all(map(_is_true, select(conditional.conditions, op))) if conditional else len(op.operands) == 1

    @cached_property
    def loses_track(self) -> bool:
        """From here on the buffer may be freed, or reached other than through its views."""
        entangling = self._graph.entangling
        for user in self.users:
            if user in entangling or user in self._graph.freeing or user.next is None:
                return True
            for around in user.ancestors() if user is not self.op else ():
                if around in entangling and (around.implements(Asynchronous) or not around.implements(Effects)):
                    return True
                if around.block and self.op.block and around.block.region is self.op.block.region:
                    break
        return False

    @property
    def end(self) -> InsertionPoint:
        """The first point after it. It must not be the last step."""
        if self.op.next:
            return InsertionPoint(self.op.next)
        start = start_of(self._trace[self.place[0] + 1])
        return InsertionPoint.after(start) if isinstance(start, Operation) else InsertionPoint.at_block_begin(start)


class LocalBuffer:
    def __init__(self, op: Operation, allocation: Allocation, graph: AliasGraph) -> None:
        self.op = op
        self.value = op.results[0]
        self.allocation = allocation
        self.graph = graph
        self.trace = graph.order.trace(op.block)
        self.is_whole = {self.value: True}
        """For the buffer and each view of it: whether that has all of its elements."""
        self.views: list[Operation] = []
        """The views in the trace that may be moved or repeated, each after its source. They are no steps."""
        steps: dict[Operation, Step] = {}
        values = [self.value]
        for value in values:
            for user in value.users:
                top, place = self.place_of(user)
                effects = user.interface(Effects)
                if effects and effects.views and user.results and select(effects.views, user) == [value]:
                    if user.results[0] in self.is_whole:  # Unreachable code may define a view by itself.
                        continue
                    values.append(user.results[0])
                    self.is_whole[user.results[0]] = self.is_whole[value] and holds(effects.whole_view, user)
                    if top is user and _is_only_a_view(user) and user not in graph.entangling:
                        self.views.append(user)
                        continue
                if top not in steps:
                    steps[top] = Step(self, top, place)
                steps[top].users[user] = None
        self.steps = sorted(steps.values(), key=attrgetter("place"))

    def place_of(self, op: Operation) -> tuple[Operation, tuple[int, int]]:
        """The op of the trace that `op` belongs to, and a key that sorts those."""
        trace, starts = self.trace, self.graph.order.starts
        while op.block and op.block.region is not trace[0].region:
            op = op.block.region.owner
        if op.block is trace[0]:
            return op, (0, op.order)
        start = starts.get(op.block, len(self.graph.order.ops)) if op.block else 0
        index = max(0, bisect_right(trace, start, key=starts.__getitem__) - 1)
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
        if op is None or not (is_pure_view(op) or _is_needed_by(op, access)):
            break
        op = op.next
    return True


def _is_needed_by(op: Operation, user: Operation) -> bool:
    return op.implements(Allocation) and any(user in result.users for result in op.results)


def _is_only_a_view(op: Operation) -> bool:
    return is_pure_view(op) and not any(result.users for result in op.results[1:])


def _is_true(condition: Value) -> bool:
    op = condition.defining_op
    attributes = op.attributes.values() if op and op.has_trait(Trait.CONSTANT) else ()
    return [attribute.value for attribute in attributes if isinstance(attribute, IntegerAttr)] == [1]
