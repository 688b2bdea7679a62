"""Keeps a buffer for the next allocation of its type, where freeing it in between saves nothing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from ir_opt.analysis.access.windows import window_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.fences import Fences
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.analysis.lifetime.history import are_alike, is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.interfaces import RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Type
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_with_feeders

_LONGEST_GAP = 512


@dataclass(frozen=True)
class ShareBuffers(MemoryPass):
    """Drop a free and the next allocation of the same type, where that raises no peak."""

    name = "share-buffers"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        levels, fences = Levels(analyses.function), analyses.fences
        for block in analyses.order.blocks_with_buffers():
            flows = (op.interface(RegionFlow) for op in block.owner.ancestors())
            repeats = any(flow and flow.repetition is not Repetition.ONE_REGION for flow in flows)
            for run in list(levels.exact_runs(block)):
                for free, allocation in _pairs(run, levels, fences, repeats):
                    kept = window_of(freed_by(free)[0]).root
                    context.remark(allocation, f"{kept.name or 'an earlier buffer'} is kept for this allocation")
                    erase_with_feeders(free)
                    allocation.result.replace_all_uses_with(kept)
                    allocation.erase()
                    context.statistics["allocations removed"] += 1


def _pairs(run: list[Operation], levels: Levels, fences: Fences, repeats: bool) -> list[tuple[Operation, Operation]]:
    """In a loop an allocation costs time at each turn, so there a buffer is kept wherever the peak has room for it."""
    heights = levels.estimated_levels(run)
    peak, last_allocation, pairs = max(heights), -1, []
    idle: defaultdict[Type, list[tuple[int, Operation]]] = defaultdict(list)
    for place, op in enumerate(run):
        if freed := freed_by(op):
            maker = window_of(freed[0]).root.defining_op
            if maker and maker.block is op.block and is_empty_allocation(maker) and fences.is_unfenced(maker):
                idle[maker.result.type].append((place, maker))
        elif levels.change_at(op).allocated:
            spare = idle[op.results[0].type] if is_empty_allocation(op) and fences.is_unfenced(op) else []
            if spare and are_alike(spare[-1][1], op) and spare[-1][1].operands == op.operands:
                gap = slice(spare[-1][0] + 1, place)
                size = levels.estimated_bytes(op.result)
                has_room = repeats and place - gap.start < _LONGEST_GAP and max(heights[gap], default=0) + size <= peak
                if has_room or last_allocation < gap.start:
                    heights[gap] = [height + size for height in heights[gap]] if repeats else heights[gap]
                    pairs.append((run[spare.pop()[0]], op))
                    continue
            last_allocation = place
    return pairs
