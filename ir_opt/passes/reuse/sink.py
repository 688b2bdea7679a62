"""Moves each allocation down to its first access."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.lifetime.history import has_work_between, local_buffers
from ir_opt.passes.alias_pass import BufferPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class SinkAllocations(BufferPass):
    """Move each allocation, and its views, down to just before the first access."""

    name = "sink-allocations"

    def rewrite(self, graph: AliasGraph, context: PassContext) -> bool:
        sunk = 0
        for buffer in local_buffers(graph):
            if buffer.steps and has_work_between(buffer.op, first := buffer.steps[0].op):
                sunk += 1
                for op in (buffer.op, *buffer.views_above(first)):
                    op.move_before(first)
        context.statistics["allocations sunk"] += sunk
        return sunk > 0
