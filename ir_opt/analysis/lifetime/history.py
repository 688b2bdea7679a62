"""The history of a buffer that has one name: each op that touches it, in order.

Model: the ops of the trace that defines the buffer, which all run exactly as often as that does. A use inside a
region, a branch or a loop belongs to the op of the trace that holds it. A buffer has one name if it is new, or if it
is *carried*: each value that becomes it had one name, and is never used again.
Invariant: up to the first access that `loses_track`, nothing but these accesses reads or writes the buffer.
Not tried: anything after that access; buffers that other threads may use, or that unreachable code mentions.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.footprints import Footprint, footprints_of
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.flow.edges import ValueEdges, may_end_block
from ir_opt.analysis.flow.graphs import reachable, spread
from ir_opt.analysis.flow.order import insertion_point
from ir_opt.analysis.lifetime.fences import Fences
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.predicates import is_loop, is_only_a_view
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.effects import effects_of, timing_of
from ir_opt.ir.interfaces import Allocation, Asynchronous, holds
from ir_opt.ir.interfaces.scalars import Subscripts
from ir_opt.ir.lazy import cached_property
from ir_opt.ir.operation import Operation
from ir_opt.ir.revision import until_changed
from ir_opt.ir.types import INDEX, MemRefType
from ir_opt.ir.values import Value

# The most accesses that may overwrite a buffer together.
_MOST_PARTS = 64


class Histories:
    """Reads each history from the IR as it is when asked, so a pass may rewrite one buffer after another.

    That holds while the pass adds no alias but views.
    """

    def __init__(self, graph: AliasGraph, fences: Fences, edges: ValueEdges, calls: CallSummaries) -> None:
        self.graph, self.fences, self.calls = graph, fences, calls
        self.allocations = [op for op in graph.allocating_ops if op.implements(Allocation)]
        self.inherited: dict[Value, Operation] = {}
        """Those with one name that a call returns or a region op carries, each with an allocation like its own."""
        self._add_results_of_calls()
        self._add_carried(edges)

    def __iter__(self) -> Iterator[History]:
        """Of the heap buffers that start out empty."""
        for op in self.allocations:
            if history := self.of(op):
                yield history

    def of(self, op: Operation) -> History | None:
        return self.of_buffer(op.results[0]) if is_empty_allocation(op) else None

    def of_buffer(self, root: Value) -> History | None:
        maker = root.defining_op
        is_new = maker is not None and (root in self.graph.fresh or maker.implements(Allocation))
        if root not in self.inherited and (not is_new or maker in self.graph.passing_on):
            return None
        if self.fences.is_shared(root):
            return None
        history = _history_of((root, self.graph, self.calls))
        return history if history.is_complete else None

    def _add_results_of_calls(self) -> None:
        for call in self.graph.allocating_ops:
            if effects_of(call) or call in self.graph.passing_on or not (callee := self.calls.callee(call)):
                continue
            ends = [block.last for block in callee.regions[0].blocks if not block.successors]
            if len(ends) != 1 or not (end := ends[0]):
                continue
            for number, result in enumerate(call.results):
                maker = end.operands[number].defining_op if result in self.graph.fresh else None
                if maker and is_empty_allocation(maker) and maker.result.type == result.type:
                    self.inherited[result] = maker

    def _add_carried(self, edges: ValueEdges) -> None:
        """Starts from all receivers, and drops each that may get a buffer with another name, or of another kind."""
        receivers_of: dict[Value, list[Value]] = {}
        rejected = set()
        for receiver, incoming in edges.incoming.items():
            for edge in incoming if isinstance(receiver.type, MemRefType) else ():
                value = edge.value_for(receiver) if edge.is_exact else None
                if value and not edge.sender.successors and self._ends_at(value, edge.sender):
                    receivers_of.setdefault(value, []).append(receiver)
                else:
                    rejected.add(receiver)
        firsts = [value for value in receivers_of if value not in edges.incoming]
        makers = {value: self.inherited.get(value) or value.defining_op for value in firsts}
        models = spread(((v, op) for v, op in makers.items() if op and is_empty_allocation(op)), receivers_of)
        for value, receivers in receivers_of.items():
            rejected.update(to for to in receivers if value not in models or not are_alike(models[value], models[to]))
        unsure = reachable(rejected, receivers_of)
        self.inherited |= {value: op for value, op in models.items() if value in edges.incoming and value not in unsure}

    def _ends_at(self, value: Value, sender: Operation) -> bool:
        """The sender is its last user, takes it once, and is the first to give it another name."""
        if value in self.graph.views.roots or value.block is None or self.fences.is_shared(value):
            return False
        history = History(value, self.graph, self.calls)
        if not history.is_complete or not history.is_tracked_until(-1) or not history.accesses:
            return False
        last = history.accesses[-1]
        return last.op is sender and last.is_one_op and len(last.users[sender]) == 1


class Access:
    """An op of the trace, with the uses of the buffer in it.

    A use in a block between two of the trace's belongs to the terminator before that block.
    """

    def __init__(self, history: History, op: Operation, place: tuple[int, int]) -> None:
        # Not the history itself: the command line runs with the cyclic collector off.
        self._graph, self._trace, self._calls = history.graph, history.trace, history.calls
        self.op = op
        self.place = place
        self.users: dict[Operation, list[int]] = {}
        """Each with the operands that are the buffer or a view of it."""

    @property
    def is_one_op(self) -> bool:
        return len(self.users) == 1 and self.op in self.users

    @cached_property
    def footprints(self) -> list[Footprint]:
        return [
            each for user, numbers in self.users.items() for each in footprints_of(self.op, user, numbers, self._calls)
        ]

    @cached_property
    def overwrites(self) -> bool:
        """It is certain to set every element, and needs none of the old ones."""
        return not self.op.successors and coverage.overwrites(self.footprints) and not self.has_unseen_uses

    @property
    def has_unseen_uses(self) -> bool:
        """The ops in it may reach the buffer under another name, and such uses leave no footprints."""
        return bool(self.op.regions) and self.loses_track

    @property
    def may_write(self) -> bool:
        return any(footprint.writes for footprint in self.footprints)

    @cached_property
    def is_free(self) -> bool:
        """It certainly frees the buffer, and does nothing else."""
        return self.is_one_op and is_plain_free(self.op)

    @cached_property
    def loses_track(self) -> bool:
        """From here on the buffer may be freed, or reached other than through its views."""
        passing_on = self._graph.passing_on
        for user in self.users:
            if user in passing_on or user in self._graph.freeing or self.is_free or may_end_block(user):
                return True
            for around in user.ancestors() if user is not self.op else ():
                if around in passing_on and (Asynchronous in timing_of(around).interfaces or not effects_of(around)):
                    return True
                if around.block and self.op.block and around.block.region is self.op.block.region:
                    break
        return False

    def ops_of_one_turn(self) -> list[Operation]:
        """For a loop that overwrites the buffer at each turn before it reads it: the ops of its body that use it."""
        loop, users = self.op, self.users
        if not is_loop(loop) or loop in users:
            return []
        inside: dict[Operation, list[Operation]] = {}
        for user in users:
            inside.setdefault(next(op for op in user.ancestors() if op.parent is loop), []).append(user)
        ops = sorted(inside, key=attrgetter("order"))
        body = ops[0].block
        if not body or len(body.region.blocks) > 1 or any(op.block is not body for op in ops):
            return []
        for op in ops:  # The first may only make views.
            if not self._graph.passing_on.isdisjoint(inside[op]):
                return []
            if footprints := [each for u in inside[op] for each in footprints_of(op, u, users[u], self._calls)]:
                return ops if coverage.overwrites(footprints) else []
        return []

    @property
    def end(self) -> InsertionPoint:
        """The first point after it. It must not be the last access."""
        return insertion_point(self.op if self.op.next else self._trace[self.place[0] + 1])


class History:
    def __init__(self, value: Value, graph: AliasGraph, calls: CallSummaries) -> None:
        self.value = value
        self.graph, self.calls = graph, calls
        self.trace = graph.order.trace(value.block)
        self.values = [value]
        """The buffer, and each view of it."""
        self.views: list[Operation] = []
        """The views in the trace that may be moved or repeated, each after its source. They are no accesses."""
        self.is_complete = True
        accesses: dict[Operation, Access] = {}
        for name in self.values:
            for user in name.users:
                is_unreachable = graph.order.has_unreachable_blocks and user.block not in graph.order.starts
                if is_unreachable or user is value.owner:  # Where ops come in any order, it may be a view of itself.
                    self.is_complete = False
                    continue
                top, place = self.place_of(user)
                effects = effects_of(user) if user.results else None
                if effects and effects.viewed is name:
                    self.values.append(user.results[0])
                    if top is user and is_only_a_view(user) and user not in graph.passing_on and _buffers(user) == 1:
                        self.views.append(user)
                        continue
                if top not in accesses:
                    accesses[top] = Access(self, top, place)
                accesses[top].users.setdefault(user, []).extend(user.operands.numbers_of(name))
        self.accesses = sorted(accesses.values(), key=attrgetter("place"))
        if self.accesses and (maker := value.defining_op):  # In a region of no set order, a use may stand above it.
            self.is_complete &= self.accesses[0].place > self.place_of(maker)[1]

    @property
    def op(self) -> Operation:
        """The allocation, of a buffer that has one."""
        assert self.value.defining_op
        return self.value.defining_op

    @property
    def is_measured(self) -> bool:
        """Some op takes a size from it. That may be an affine symbol, which another buffer's size need not be."""
        users = (user for value in self.values for user in value.users if not user.regions)
        sizes = (result for user in users if not user.implements(Subscripts) for result in user.results)
        return any(result.type == INDEX and result.users for result in sizes)

    @property
    def ends_in_its_free(self) -> bool:
        """And has no other name before that."""
        return bool(self.accesses) and self.accesses[-1].is_free and self.is_tracked_until(-1)

    def is_tracked_until(self, index: int) -> bool:
        return not any(access.loses_track for access in self.accesses[:index])

    def starts_life(self, index: int) -> bool:
        """From this access on no old element is read: it overwrites the buffer, or it and the next do, in parts."""
        access = self.accesses[index]
        if access.overwrites or not access.may_write or any(footprint.reads for footprint in access.footprints):
            return access.overwrites
        parts = self.accesses[index : index + _MOST_PARTS]
        count = coverage.parts_needed(part.footprints for part in parts)
        return count is not None and not any(part.loses_track or part.op.successors for part in parts[:count])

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


@until_changed
def _history_of(key: tuple[Value, AliasGraph, CallSummaries]) -> History:
    return History(*key)


def is_empty_allocation(op: Operation) -> bool:
    """Of one heap buffer, with no contents yet, and with no need of another."""
    allocation = op.interface(Allocation)
    if not allocation or allocation.on_stack or len(op.results) != 1:
        return False
    return holds(allocation.uninitialized, op) and not _buffers(op)


def _buffers(op: Operation) -> int:
    """How many it takes. It may not move below the free of any, even of one that only lends it a shape."""
    return sum(isinstance(value.type, MemRefType) for value in op.operands)


def are_alike(a: Operation, b: Operation) -> bool:
    """Whether memory from either allocation is of the kind that the other asks for."""
    allocation, spaces = b.interface(Allocation), {getattr(op.results[0].type, "memory_space", op) for op in (a, b)}
    return allocation is not None and len(spaces) == 1 and allocation.may_share(a, b)
