"""Decides which value owns each buffer at each point, and where its ownership ends.

Model: an allocation owns its buffer. Any other value that may be the buffer *borrows* it, and keeps the owner alive.
Where an owner is last needed it is freed, or consumed, or it *moves* to the value that it is handed to. If it is
handed on only perhaps, and cannot stay behind, addresses decide.
Invariant: at each point of a run, each buffer has one owner, which is in scope while any borrower is.
Not tried: buffers that leave their owner's scope by a way that cannot be followed. Those are `unplanned`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.edges import may_end_block
from ir_opt.analysis.flow.order import start_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.handovers import Handover, Handovers, Slot, can_be_freed_through, keeps_address
from ir_opt.analysis.predicates import is_branch
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.interfaces.scalars import Selects
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

Point = Operation | Block | Region | Handover
"""After an op, at the start of a block or of an empty region, or on the way of a handover."""


@dataclass
class Endings:
    """How one owner's ownership ends. Exactly one of them is met on each path."""

    frees: list[Point] = field(default_factory=list)
    moves: list[Slot] = field(default_factory=list)
    by_address: dict[Handover, list[int]] = field(default_factory=dict)
    """It moves to the first of these slots that has its address, and is freed if none has."""

    @property
    def compared_slots(self) -> list[Slot]:
        return [(handover, slot) for handover, slots in self.by_address.items() for slot in slots]

    @property
    def slots(self) -> list[Slot]:
        return [*self.moves, *self.compared_slots]


class CallResults(NamedTuple):
    """What the alias graph does not say of them."""

    flags: dict[Value, Value]
    """For a result that owns a buffer only sometimes, the result that says when."""
    borrowers: dict[Value, list[Value]]
    """For a result that owns a buffer, the results that may borrow it."""
    keeping_address: set[Value]
    """The results that have the address of whichever buffer they are."""


class _Unfollowable(Exception):
    def __init__(self, op: Operation) -> None:
        self.op = op


class Owners:
    def __init__(
        self,
        analyses: FunctionAnalyses,
        sources: Collection[Value],
        ignored: Collection[Operation],
        consumers: Mapping[tuple[Operation, Node], bool],
        calls: CallResults,
    ) -> None:
        """The `ignored` frees are about to go. The `consumers` stay, each with whether it is sure to free its node."""
        self.analyses, self.graph, self.order = analyses, analyses.aliases, analyses.order
        self.handovers = analyses.get(Handovers)
        self.ignored, self.consumers, self.calls = ignored, consumers, calls
        self.new = {source for source in sources if source not in calls.flags}
        """These borrow from nothing, whatever the alias graph fears."""
        self.endings: dict[Value, Endings] = {}
        self.unplanned: dict[Value, Operation] = {}
        """The owners that have no plan, each with the op that is in the way."""
        self.borrowers: defaultdict[Value, dict[Value, None]] = defaultdict(dict)
        """For each owner, among the values that handovers and calls set."""
        self.borrowers.update({owner: dict.fromkeys(borrowers) for owner, borrowers in calls.borrowers.items()})
        self.waits: defaultdict[Node, list[Operation]] = defaultdict(list)
        for node, wait in self.graph.waits:
            self.waits[node].append(wait)
        self.dominators, self.predecessors = cache(DominatorTree), cache(Region.predecessors)
        self._pending = dict.fromkeys(sources)
        self.displaced = self._displaced(sources)
        self.shortcuts = self._shortcuts(sources)
        while self._pending:  # Borrowing only grows, so this ends.
            self._plan(self._pending.popitem()[0])

    @cached_property
    def next_owners(self) -> dict[Value, list[Value]]:
        """For each owner, those that its buffer may go to."""
        return {
            owner: [to for handover, slot in endings.slots for to in handover.receivers(slot)]
            for owner, endings in self.endings.items()
        }

    @cached_property
    def previous_owners(self) -> dict[Value, list[Value]]:
        """For each owner, those that its buffer may come from."""
        found: dict[Value, list[Value]] = {owner: [] for owner in self.endings}
        for owner, receivers in self.next_owners.items():
            for receiver in receivers:
                found[receiver].append(owner)
        return found

    def _plan(self, owner: Value) -> None:
        self.endings[owner] = Endings()
        try:
            self.endings[owner] = _Lifetime(self, owner).plan()
        except _Unfollowable as obstacle:
            self.unplanned[owner] = obstacle.op
        for handover, slot in self.endings[owner].slots:
            self._pending.update({to: None for to in handover.receivers(slot) if to not in self.endings})

    def lend(self, lender: Value, borrower: Value) -> None:
        if borrower is not lender and borrower not in self.borrowers[lender]:
            self.borrowers[lender][borrower] = None
            if lender in self.endings:
                self._pending[lender] = None

    def _displaced(self, sources: Iterable[Value]) -> Collection[Node]:
        """The values that may need a buffer without having its address."""
        borrowers = (borrower for each in self.calls.borrowers.values() for borrower in each)
        reached = self.graph.descendants((*sources, *borrowers))
        return self.graph.descendants(node for node in reached if not self._keeps_address(node))

    def _keeps_address(self, node: Node) -> bool:
        if not isinstance(node, Value):
            return False
        is_new = node in self.graph.fresh or node in self.new
        return is_new or node in self.calls.keeping_address or self.handovers.keeps_address(node)

    def _shortcuts(self, sources: Iterable[Value]) -> dict[Node, Value]:
        """For each link of a chain in which each value only borrows on to the next, the last one.

        It outlives the others, so it can stand for them. Else each buffer on the way would walk the rest of the chain.
        """
        values = [node for node in self.graph.descendants(sources) if isinstance(node, Value)]
        following = {value: link for value in values if (link := self._next_link(value))}
        found: dict[Node, Value] = {}
        for value in sorted(following, key=self.order.defined_at, reverse=True):
            found[value] = found.get(following[value], value)
        return found

    def _next_link(self, value: Value) -> Value | None:
        """The only value that it goes to, if that is always set after it, and after all its uses."""
        order, targets = self.order, set(self.graph.targets.get(value, ()))
        link = targets.pop() if len(targets) == 1 else None
        if not isinstance(link, Value) or (link not in self.handovers.into and not _is_select(link)):
            return None
        if value in self.waits or order.trace(link.block)[0] is not order.trace(value.block)[0]:
            return None
        start, end = order.defined_at(value), order.position_after(link.owner)
        users = [user for user in self.graph.users(value) if user not in self.ignored]
        is_over = all(start < order.positions.get(user, start) < end for user in users)
        return link if is_over and not any((user, value) in self.consumers for user in users) else None


def _is_select(value: Value) -> bool:
    return isinstance(value.owner, Operation) and value.owner.implements(Selects)


class _Lifetime:
    """One owner, with all that borrows from it."""

    def __init__(self, owners: Owners, owner: Value) -> None:
        self.owners, self.owner = owners, owner
        self.graph, self.order, self.handovers = owners.graph, owners.order, owners.handovers
        self.aliases: dict[Node, None] = {owner: None}
        pending: list[Node] = [*self._derived(owner), *owners.borrowers.get(owner, ())]
        for node in pending:
            if (node := owners.shortcuts.get(node, node)) not in self.aliases:
                self.aliases[node] = None
                pending += self._derived(node)
        self.endings = Endings()
        self.settled: set[Handover | Operation] = set()
        """The handovers and consumers at which the ownership ends."""

    def _derived(self, node: Node) -> list[Node]:
        """What borrows from it with no handover between."""
        targets = self.graph.targets.get(node, ())
        return [target for target in targets if target not in self.handovers.into and target not in self.owners.new]

    def plan(self) -> Endings:
        owners, owner = self.owners, self.owner
        uses: dict[Operation, None] = {}
        for node in self.aliases:
            uses.update(dict.fromkeys((*self.graph.users(node), *owners.waits.get(node, ()))))
            if isinstance(node, Operation):
                uses[node] = None
        used = [op for op in uses if op in self.order.positions and op not in owners.ignored]
        assert owner.block
        self._in_region(owner.block, owner.defining_op, [*used, *self._last_barrier()])
        for op in used:
            if op not in self.settled and any((op, node) in owners.consumers for node in self._given_to(op)):
                raise _Unfollowable(op)
            for handover in self.handovers.at.get(op, ()):
                for slot in self._slots(handover) if handover not in self.settled else ():
                    for receiver in handover.receivers(slot):
                        owners.lend(owner, receiver)
        return self.endings

    def _last_barrier(self) -> list[Operation]:
        """Other threads may use a shared buffer up to there."""
        maker = self.owner.defining_op
        trace = self.order.trace(self.owner.block)
        if maker is None or trace[-1].last is None:
            return []
        fence = self.owners.analyses.fences.above_free(self.owner, maker, self.order.positions[trace[-1].last])
        return [self.order.ops[fence.position]] if fence and fence.position > self.order.positions[maker] else []

    def _given_to(self, op: Operation) -> list[Node]:
        return [node for node in map(self.graph.node, op.operands) if node in self.aliases]

    def _slots(self, handover: Handover) -> list[int]:
        return [slot for slot, value in enumerate(handover.values) if self.graph.node(value) in self.aliases]

    def _exact_slot(self, handover: Handover) -> int | None:
        """One that certainly is the buffer, and can own it."""
        for slot, value in enumerate(handover.values):
            if self.graph.node(value) is self.owner and can_be_freed_through(value) and self._can_own(handover, slot):
                return slot
        return None

    def _can_own(self, handover: Handover, slot: int) -> bool:
        return all(receiver in self.handovers.into for receiver in handover.receivers(slot))

    # Liveness

    def _in_region(self, first: Block, start: Operation | None, uses: list[Operation]) -> None:
        """The ownership starts after an op of the block `first`, or with that block."""
        inside: defaultdict[Operation, list[Operation]] = defaultdict(list)
        for use in uses:
            top = next((op for op in use.ancestors() if op.block and op.block.region is first.region), None)
            if top is None:
                raise _Unfollowable(use)
            inside[top] += [use] if use is not top else []
        last = {op.block: op for op in sorted(inside, key=self.order.positions.__getitem__)}
        entered = [node.owner for node in self.aliases if isinstance(node, Value) and isinstance(node.owner, Block)]
        live_in = self._live_in(first, [block for block in (*last, *entered) if block and block.region is first.region])
        for block in self._not_passed_through(first, live_in):
            op = last.get(block)
            if block is first and start and (op is None or op.order <= start.order):
                op = None
            if any(successor in live_in for successor in block.successors) or (op and may_end_block(op)):
                self._at_terminator(block, first, live_in)
            elif op is None or not self._ends_in(op, inside[op]):
                self.endings.frees.append(op or (start if block is first and start else block))

    def _live_in(self, first: Block, blocks: list[Block]) -> dict[Block, None]:
        """It skips along traces, so that a long life costs no more than a short one."""
        found = dict.fromkeys(block for block in blocks if block is not first and block in self.order.starts)
        pending = list(found)
        for block in pending:
            if block is block.region.blocks[0]:  # A borrower is in use where the owner is not in scope.
                raise _Unfollowable(self.order.ops[self.order.starts[pending[0]]])
            top = self._top_of_trace(first, block)
            for before in self.owners.predecessors(block.region)[block] if top is block else [top]:
                if before is not first and before not in found and before in self.order.starts:
                    found[before] = None
                    pending.append(before)
        return found

    def _top_of_trace(self, first: Block, block: Block) -> Block:
        """The earliest block of its trace in which the owner can be in scope."""
        trace, starts = self.order.trace(block), self.order.starts
        return trace[bisect_left(trace, min(starts[first], starts[block]), key=starts.__getitem__)]

    def _not_passed_through(self, first: Block, live_in: Collection[Block]) -> list[Block]:
        """The blocks where the ownership may end: none lies between two blocks of a trace that both need it."""
        starts, found = self.order.starts, []
        passed_from = len(self.order.ops) + 1
        for block in sorted((first, *live_in), key=starts.__getitem__, reverse=True):
            if starts[block] < passed_from:
                found.append(block)
            if (top := self._top_of_trace(first, block)) is not block:
                passed_from = min(passed_from, starts[top])
        return found[::-1]

    # Endings

    def _at_terminator(self, block: Block, first: Block, live_in: Collection[Block]) -> None:
        op = block.last
        assert op
        if not self.handovers.at.get(op):
            raise _Unfollowable(op)
        for handover in self.handovers.at[op]:
            target = op.successors[handover.way] if op.successors else None
            slots = self._slots(handover)
            if target in live_in or self._move(handover):
                continue
            if not slots:
                if target and not self._has_room_on_way_to(target):
                    raise _Unfollowable(op)
                self.endings.frees.append(handover)
            elif not (target and target is not first and self.owners.dominators(block.region).dominates(first, target)):
                self._decide_by_address(handover, slots)

    def _has_room_on_way_to(self, target: Block) -> bool:
        """No block may stand before a landing pad, so a free must go into the pad, which every way there then meets."""
        return start_of(target) is target or len(self.owners.predecessors(target.region)[target]) == 1

    def _move(self, handover: Handover) -> bool:
        slot = self._exact_slot(handover)
        if slot is not None:
            self.endings.moves.append((handover, slot))
            self._settle(handover, [slot])
        return slot is not None

    def _decide_by_address(self, handover: Handover, slots: list[int]) -> None:
        values = [self.owner, *(handover.values[slot] for slot in slots)]
        is_comparable = all(keeps_address(v) and self.graph.node(v) not in self.owners.displaced for v in values)
        if not is_comparable or not all(self._can_own(handover, slot) for slot in slots):
            raise _Unfollowable(handover.sender)
        self.endings.by_address[handover] = slots
        self._settle(handover, slots)

    def _settle(self, handover: Handover, owning_slots: list[int]) -> None:
        """Whatever else may be the buffer borrows it from the new owner."""
        self.settled.add(handover)
        for edge in handover.edges:
            for owning_slot in owning_slots:
                for slot in self._slots(handover):
                    self.owners.lend(edge.receivers[owning_slot], edge.receivers[slot])

    def _ends_in(self, op: Operation, inner_uses: list[Operation]) -> bool:
        """Tries to end the ownership in its last user, rather than after it."""
        handovers, consumers = self.handovers.at.get(op, []), self.owners.consumers
        if consumers.get((op, self.owner)) and not inner_uses:
            self.settled.add(op)
            return True
        if op.implements(Selects) and handovers:
            if any(self._slots(way) and self._exact_slot(way) is None for way in handovers):
                return False
            self.endings.frees += [way for way in handovers if not self._move(way)]
            return True
        if inner_uses and self._is_worth_entering(op, inner_uses):
            for region in op.regions:
                start, end = self._span(region)
                uses = [use for use in inner_uses if start <= self.order.positions[use] < end]
                if region.blocks:
                    self._in_region(region.blocks[0], None, uses)
                else:
                    self.endings.frees.append(region)
            return True
        return not inner_uses and any(map(self._move, handovers))

    def _is_worth_entering(self, op: Operation, uses: list[Operation]) -> bool:
        """Then each arm of a branch is responsible for the buffer."""
        if op not in self.owners.analyses.edges.exact_ops or not is_branch(op):
            return False
        if any((use, self.owner) in self.owners.consumers for use in uses):
            return True
        leaving = [way for use in uses for way in self.handovers.at.get(use, ()) if self._slots(way)]
        if leaving:
            return all(self._exact_slot(way) is not None for way in leaving)
        return self.graph.may_allocate_between(self.order.positions[op], self.order.ends[op])

    def _span(self, region: Region) -> tuple[int, int]:
        blocks = self.order.blocks(region)
        last = blocks[-1].last if blocks else None
        return (self.order.starts[blocks[0]], self.order.position_after(last)) if last else (0, 0)
