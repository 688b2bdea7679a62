"""A buffer from outside a loop that each turn overwrites and hands to the next, which is done with it by then.

Each turn may as well have a new one. The next turn then owns that, and need not copy it out of harm's way.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ir_opt.analysis.access.footprints import is_inside
from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import clone_operation
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class CarriedScratch(NamedTuple):
    allocation: Operation
    users: list[Operation]
    """In the loop."""
    first: Operation
    """The first op of the loop's body that needs it."""

    def renew(self) -> Value:
        """The frees must be gone."""
        old = self.allocation.result
        new = InsertionPoint(self.first).insert(clone_operation(self.allocation)).result
        for user in self.users:
            user.operands.replace(old, new)
        if not old.users:
            self.allocation.erase()
        return new


def carried_scratch(buffer: Value, analyses: FunctionAnalyses, frees: Collection[Operation]) -> CarriedScratch | None:
    """The `frees` are no uses."""
    order, maker = analyses.order, buffer.defining_op
    history = analyses.histories.of(maker) if maker and analyses.fences.is_unfenced(maker) else None
    accesses = [each for each in history.accesses if any(u not in frees for u in each.users)] if history else []
    if not history or not accesses or history.is_measured or not history.is_tracked_until(len(accesses) - 1):
        return None
    loop, ops = accesses[-1], accesses[-1].ops_of_one_turn()
    # In a loop that allocates nothing there is no copy to save, and an allocation would only cost time.
    if not ops or not analyses.aliases.may_allocate_between(order.positions[loop.op], order.ends[loop.op]):
        return None
    used = (user.operands[number] for user, numbers in loop.users.items() for number in numbers)
    if any(value is not buffer and not is_inside(value, loop.op) for value in used):
        return None
    if any(_outlasts(alias, ops[0], analyses, frees) for alias in analyses.aliases.descendants([buffer])):
        return None
    return CarriedScratch(history.op, [user for user in loop.users if user not in frees], ops[0])


def _outlasts(alias: Node, first: Operation, analyses: FunctionAnalyses, frees: Collection[Operation]) -> bool:
    """It may be the buffer of an earlier turn, and be used once this turn has overwritten that."""
    if not isinstance(alias, Value):
        return True
    assert first.block
    order, start = analyses.order, analyses.order.positions[first]
    entry = order.starts[first.block] - 1
    is_earlier = entry <= order.defined_at(alias) < start and is_inside(alias, first.block.owner)
    uses = (order.positions.get(user, start) for user in analyses.aliases.users(alias) if user not in frees)
    return is_earlier and any(position >= start for position in uses)
