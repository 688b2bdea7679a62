"""Runs every memory pass, in the order in which each prepares for the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ir_opt.passes.base import CompositePass, Pass
from ir_opt.passes.frees.move import OptimizeAllocationLiveness, PrepareFrees
from ir_opt.passes.inline.fold import FoldProducers
from ir_opt.passes.inline.fuse import FuseElementwise
from ir_opt.passes.reuse.forward import ForwardCopies
from ir_opt.passes.reuse.hand_over import HandOverLoopBuffers
from ir_opt.passes.reuse.in_place import ReuseBuffersInPlace
from ir_opt.passes.reuse.refill import RematerializeFills
from ir_opt.passes.reuse.scratch import SinkIntoLoops
from ir_opt.passes.reuse.share import ShareBuffers
from ir_opt.passes.reuse.sink import SinkAllocations
from ir_opt.passes.reuse.sizes import ResolveBufferSizes
from ir_opt.passes.reuse.split import SplitBufferLifetimes
from ir_opt.passes.schedule.reorder import ReorderOps

_STAGES = (
    # Each buffer gets a plain free of its own, and each of its values gets a buffer.
    ResolveBufferSizes,
    PrepareFrees,
    HandOverLoopBuffers,
    SinkIntoLoops,
    RematerializeFills,
    SplitBufferLifetimes,
    ReuseBuffersInPlace,
    SinkAllocations,
    # Values go, and what is left is put in a better order.
    FoldProducers,
    ReuseBuffersInPlace,
    FuseElementwise,
    ReuseBuffersInPlace,
    FoldProducers,
    ForwardCopies,
    ReorderOps,
    # Storage is assigned last.
    ReuseBuffersInPlace,
    SinkAllocations,
    OptimizeAllocationLiveness,
    ShareBuffers,
)


@dataclass(frozen=True)
class MinimizePeakMemory(CompositePass):
    """Run all the passes that lower peak memory."""

    name = "minimize-peak-memory"

    def stages(self) -> Sequence[Pass]:
        return [stage(self.conservative) for stage in _STAGES]
