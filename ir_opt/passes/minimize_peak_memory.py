"""Runs every memory pass, in the order in which each prepares for the next."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.ir.operation import Operation
from ir_opt.passes.alias_pass import AliasPass
from ir_opt.passes.base import PassContext
from ir_opt.passes.frees.move import OptimizeAllocationLiveness
from ir_opt.passes.reuse.in_place import ReuseBuffersInPlace
from ir_opt.passes.reuse.refill import RematerializeFills
from ir_opt.passes.reuse.sink import SinkAllocations
from ir_opt.passes.reuse.split import SplitBufferLifetimes


@dataclass(frozen=True)
class MinimizePeakMemory(AliasPass):
    """Run all the passes that lower peak memory."""

    name = "minimize-peak-memory"

    def run(self, function: Operation, context: PassContext) -> None:
        # Only the last placing of the frees is worth reporting.
        unreported = PassContext()
        unreported.cache = context.cache
        # First, so that each buffer has a plain free of its own, near its allocation.
        OptimizeAllocationLiveness(self.conservative).run(function, unreported)
        graph = None
        for step in RematerializeFills, SplitBufferLifetimes, ReuseBuffersInPlace, SinkAllocations:
            graph = graph or self.aliases(function, context)
            if step(self.conservative).rewrite(graph, context):
                graph = None
        OptimizeAllocationLiveness(self.conservative).run(function, context)
