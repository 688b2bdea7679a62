"""Moves each allocation down to its first access."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import has_work_between
from ir_opt.passes.base import MemoryPass, PassContext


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
