"""Moves each allocation down to its first access."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.predicates import is_pure_view
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import MemoryPass, PassContext

_MOST_IDLE_OPS = 16


@dataclass(frozen=True)
class SinkAllocations(MemoryPass):
    """Move each allocation, and its views, down to just before the first access."""

    name = "sink-allocations"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        order, fences, sunk = analyses.order, analyses.fences, 0
        for buffer in (history for history in analyses.histories if history.accesses):
            stop = buffer.accesses[0].op
            if fence := fences.in_way_of_allocation(buffer.op, order.positions[stop]):
                stop, _ = buffer.place_of(fence)
            if has_work_between(buffer.op, stop):
                sunk += 1
                context.remark(
                    buffer.op, f"{buffer.value.name or 'the buffer'} is allocated later, where it is first needed"
                )
                for op in (buffer.op, *buffer.views_above(stop)):
                    op.move_before(stop)
        context.statistics["allocations sunk"] += sunk


def has_work_between(first: Operation, access: Operation) -> bool:
    """Passing a few views and other allocations for the same op would only shuffle the text."""
    op = first.next
    for _ in range(_MOST_IDLE_OPS):
        if op is access:
            return False
        if op is None or not (_is_needed_by(op, access) or is_pure_view(op)):
            break
        op = op.next
    return True


def _is_needed_by(op: Operation, user: Operation) -> bool:
    return op.implements(Allocation) and any(user in result.users for result in op.results)
