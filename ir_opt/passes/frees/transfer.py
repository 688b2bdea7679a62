"""Carries out a plan of ownership: adds the frees, and the flags of the owners that own only on some paths."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from ir_opt.analysis.flow.graphs import reachable, spread
from ir_opt.analysis.flow.order import insertion_point
from ir_opt.analysis.lifetime.handovers import Handover, Slot
from ir_opt.analysis.lifetime.owners import Endings, Owners, Point
from ir_opt.analysis.predicates import views_behind
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.interfaces.scalars import Selects
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewiring import append_operand, append_receiver
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.rewrite.maker import Flag, Maker, split_edge

AtReturn = Callable[[Operation, int, Flag], None]
"""Is told, for each result, whether the function owns it there."""


class OwnershipTransfer:
    def __init__(
        self,
        owners: Owners,
        sources: Mapping[Value, Allocation],
        context: PassContext,
        tested_results: Collection[int] = (),
    ) -> None:
        """For the `tested_results` of the function, code is made from whether it owns them."""
        self.context, self.handovers, self.positions = context, owners.handovers, owners.order.positions
        self.made_by = spread(((source, source) for source in sources), owners.next_owners)
        self.sources = sources
        self.endings = {owner: owners.endings[owner] for owner in sorted(self.made_by, key=owners.order.defined_at)}
        self.next_owners = owners.next_owners
        testing = (owner for owner, endings in self.endings.items() if _tests_ownership(endings, tested_results))
        self.tested = reachable(testing, owners.previous_owners)
        """The owners whose flags some code would read. No other gets one."""
        self.movers = {slot: owner for owner, endings in self.endings.items() for slot in endings.moves}
        self.comparing: defaultdict[Handover, list[Value]] = defaultdict(list)
        for owner, endings in self.endings.items():
            for handover in endings.by_address:
                self.comparing[handover].append(owner)
        self.compared_slots = {slot for endings in self.endings.values() for slot in endings.compared_slots}
        parts = [(way, slot) for way, slot in (*self.movers, *self.compared_slots) if _is_part(way.values[slot])]
        self.parts = reachable((to for way, slot in parts for to in way.receivers(slot)), owners.next_owners)
        """The owners that may be a view of only a part."""
        self.flags: dict[Value, Flag] = {source: owners.calls.flags.get(source, True) for source in sources}
        self.flag_slots: defaultdict[Handover, list[int]] = defaultdict(list)
        """The slots whose flags each handover sends too, in order."""
        self._senders: dict[Handover, Operation] = {}
        jumps = {way: way.sender.successors[way.way] for way in self.handovers if way.sender.successors}
        self._passed = {way: target.arguments for way, target in jumps.items()}
        """What each jump's target took before it had flags."""
        self._only_ways_in = {way for way, to in jumps.items() if len(owners.predecessors(to.region)[to]) == 1}

    def carry_out(self, at_return: AtReturn) -> None:
        self._add_flags(self._settle_flags())
        for handover in sorted(self.handovers, key=lambda way: self.positions.get(way.sender, -1)):
            self._hand_over(handover, at_return)
        for owner, endings in self.endings.items():
            for point in endings.frees if self.flags.get(owner) else ():
                self._free_at(point, owner)

    # Flags

    def _settle_flags(self) -> list[Value]:
        """Finds the owners that always own, and returns those that only sometimes do."""
        possible = defaultdict(set, {source: {True, flag is True} for source, flag in self.flags.items()})
        pending = dict.fromkeys(reversed([owner for owner in self.endings if owner not in self.sources]))
        while pending:
            owner, _ = pending.popitem()
            found = set()
            for slot in filter(lambda slot: self._may_run(slot, owner), self.handovers.into[owner]):
                found |= possible[self.movers[slot]] if slot in self.movers else {False}
                if slot in self.compared_slots:
                    found.add(True)
            if found != possible[owner]:
                possible[owner] = found
                pending.update(dict.fromkeys(self.next_owners[owner]))
        self.flags.update({owner: True in found for owner, found in possible.items() if len(found) < 2})
        return [owner for owner in self.endings if len(possible[owner]) == 2 and owner in self.tested]

    def _may_run(self, slot: Slot, receiver: Value) -> bool:
        handover, number = slot
        edges = (edge for edge in handover.edges if edge.receivers[number] is receiver)
        return handover.sender in self.positions and not all(edge.is_never_taken for edge in edges)

    def _add_flags(self, owners: list[Value]) -> None:
        """A loop's argument and its result are set from the same operands, so both get one if either needs it."""
        for first in owners:
            if first in self.flags or ((op := first.defining_op) and op.implements(Selects)):
                continue
            receivers, slots = [first], dict[Slot, None]()
            for receiver in receivers:
                slots.update(dict.fromkeys(self.handovers.into[receiver]))
                tied = (to for way, slot in self.handovers.into[receiver] for to in way.receivers(slot))
                receivers += [to for to in dict.fromkeys(tied) if to not in receivers]
            for receiver in receivers:
                flag = append_receiver(receiver.owner, I1)
                flag.name = flag.name or ("%owned" if isinstance(receiver.owner, Block) else None)
                self.flags.setdefault(receiver, flag)
            for handover, slot in slots:
                self.flag_slots[handover].append(slot)
            self.context.statistics["ownership flags added"] += 1

    def _hand_over(self, handover: Handover, at_return: AtReturn) -> None:
        op = handover.sender
        if op.implements(Selects):
            if op.result in self.endings and op.result in self.tested and op.result not in self.flags:
                choices = (self._moved((way, 0)) for way in self.handovers.at[op])
                self.flags[op.result] = Maker.before(op).choice(op.operands[0], *choices)
            return
        flags = [self._moved((handover, slot)) for slot in range(len(handover.values))]
        comparing = self.comparing.get(handover, ())
        staying = [(owner, self._compare_addresses(owner, handover, flags)) for owner in comparing]
        for owner, is_owned in staying:  # After all addresses are taken.
            self._free(Maker.before(self._sender(handover)), owner, is_owned)
        for slot in self.flag_slots.get(handover, ()):
            sender = self._sender(handover)
            append_operand(sender, Maker.before(sender).value(flags[slot]))
        for slot, flag in enumerate(flags) if handover.is_return else ():
            at_return(op, slot, flag)

    def _compare_addresses(self, owner: Value, handover: Handover, flags: list[Flag]) -> Flag:
        """Sets the flag of the first slot that has the owner's address. Returns whether it still owns its buffer."""
        if is_owned := self.flags.get(owner, False):
            maker = Maker.before(self._sender(handover))
            address = maker.address(owner)
            for slot in self.endings[owner].by_address[handover]:
                is_same = maker.are_equal(address, maker.address(handover.values[slot]))
                flags[slot] = maker.either(flags[slot], maker.both(is_owned, is_same))
                is_owned = maker.both(is_owned, maker.negation(is_same))
        return is_owned

    def _moved(self, slot: Slot) -> Flag:
        return self.flags.get(self.movers[slot], False) if slot in self.movers else False

    def _sender(self, handover: Handover) -> Operation:
        """An op that takes this way alone, and whose operands end in the values."""
        op = handover.sender
        if handover not in self._senders:
            is_plain = len(op.successors) < 2 and (not op.successors or list(handover.values) == op.operands)
            self._senders[handover] = op if is_plain else split_edge(op, handover.way, self._passed[handover])
        return self._senders[handover]

    # Frees

    def _free_at(self, point: Point, owner: Value) -> None:
        is_owned, origin = self.flags[owner], self.made_by[owner].defining_op
        assert origin
        if isinstance(point, Handover) and point.sender.implements(Selects):
            maker, condition = Maker(InsertionPoint.after(point.sender), origin), point.sender.operands[0]
            is_owned = maker.both(is_owned, maker.negation(condition) if point.way else condition)
        else:
            maker = Maker(self._insertion_point(point), origin)
        self._free(maker, owner, is_owned)

    def _insertion_point(self, point: Point) -> InsertionPoint:
        if isinstance(point, Handover):
            if point in self._senders or point not in self._only_ways_in:
                return InsertionPoint(self._sender(point))
            point = point.sender.successors[point.way]
        if isinstance(point, Region):
            if not point.blocks:
                last = point.owner.regions[0].blocks[0].last
                assert last
                last.clone(InsertionPoint(point.blocks.append()))
            point = point.blocks[0]
        return insertion_point(point)

    def _free(self, maker: Maker, owner: Value, is_owned: Flag) -> None:
        if is_owned:
            source, maker = self.made_by[owner], maker.only_if(is_owned)
            free = self.sources[source].build_free(maker.base_of(owner) if owner in self.parts else owner)
            assert free and source.defining_op
            maker.point.insert(inherit_origin(free, source.defining_op))
            self.context.statistics["frees inserted"] += 1


def _tests_ownership(endings: Endings, tested_results: Collection[int]) -> bool:
    is_told = any(handover.is_return and slot in tested_results for handover, slot in endings.moves)
    return is_told or bool(endings.frees or endings.by_address)


def _is_part(value: Value) -> bool:
    return not all(view.is_whole_view for view in views_behind(value))
