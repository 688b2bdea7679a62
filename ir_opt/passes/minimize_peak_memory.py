"""Runs every memory pass, in the order in which each prepares for the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ir_opt.passes.base import CompositePass, Pass
from ir_opt.passes.frees.move import OptimizeAllocationLiveness, PrepareFrees
from ir_opt.passes.reuse.in_place import ReuseBuffersInPlace
from ir_opt.passes.reuse.refill import RematerializeFills
from ir_opt.passes.reuse.sink import SinkAllocations
from ir_opt.passes.reuse.split import SplitBufferLifetimes

_STAGES = (
    PrepareFrees,  # So that each buffer has a plain free of its own, near its allocation.
    RematerializeFills,
    SplitBufferLifetimes,
    ReuseBuffersInPlace,
    SinkAllocations,
    OptimizeAllocationLiveness,
)


@dataclass(frozen=True)
class MinimizePeakMemory(CompositePass):
    """Run all the passes that lower peak memory."""

    name = "minimize-peak-memory"

    def stages(self) -> Sequence[Pass]:
        return [stage(self.conservative) for stage in _STAGES]
