"""Keeps a buffer for the next allocation of its type, where freeing it in between saves nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.analysis.access.windows import root_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.analysis.lifetime.history import are_alike, is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.blocks import Block
from ir_opt.ir.interfaces import Allocation, RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Type
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_with_feeders

_LONGEST_GAP = 512


@dataclass(frozen=True)
class ShareBuffers(MemoryPass):
    """Drop a free and the next allocation of the same type, where that raises no peak."""

    name = "share-buffers"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        levels, fences = Levels(analyses.function), analyses.fences
        # The memory of such a buffer may outlive its free, in a clone.
        passed_on = {root_of(value) for op in analyses.aliases.passing_on for value in op.operands}
        for block in analyses.order.blocks_with_buffers():
            allocations = {op for op in block if is_empty_allocation(op) and fences.is_unfenced(op)}
            for run in list(levels.exact_runs(block)):
                room = _Room(run, levels) if _may_repeat(block) else None
                for free, allocation in list(_pairs(run, allocations, passed_on, room)):
                    kept = root_of(freed_by(free)[0])
                    context.remark(allocation, f"{kept.name or 'an earlier buffer'} is kept for this allocation")
                    if allocation.result in passed_on:
                        passed_on.add(kept)
                    erase_with_feeders(free)
                    allocation.result.replace_all_uses_with(kept)
                    allocation.erase()
                    context.statistics["allocations removed"] += 1


class _Room:
    """What a run leaves below its own peak. In a loop, where an allocation costs time at each turn, that is used."""

    def __init__(self, run: list[Operation], levels: Levels) -> None:
        self._levels = levels
        self._heights = levels.estimated_levels(run)
        self._peak = max(self._heights)

    def has_place_for(self, buffer: Value, gap: slice) -> bool:
        size = self._levels.estimated_bytes(buffer)
        return gap.stop - gap.start <= _LONGEST_GAP and max(self._heights[gap], default=0) + size <= self._peak

    def hold(self, buffer: Value, gap: slice) -> None:
        size = self._levels.estimated_bytes(buffer)
        self._heights[gap] = [height + size for height in self._heights[gap]]


class _Idle(NamedTuple):
    maker: Operation
    freed_at: int


def _pairs(
    run: list[Operation], allocations: set[Operation], passed_on: set[Value], room: _Room | None
) -> Iterator[tuple[Operation, Operation]]:
    """Each free with the allocation that can have its buffer: nothing is allocated in between, or there is room."""
    idle: defaultdict[Type, list[_Idle]] = defaultdict(list)
    last_allocation = -1
    for place, op in enumerate(run):
        if freed := freed_by(op):
            root = root_of(freed[0])
            if (maker := root.defining_op) and maker in allocations and root not in passed_on:
                idle[root.type].append(_Idle(maker, place))
        elif (allocation := op.interface(Allocation)) and not allocation.on_stack:
            spare = idle[op.result.type] if op in allocations else []
            if spare and are_alike(spare[-1].maker, op) and spare[-1].maker.operands == op.operands:
                gap = slice(spare[-1].freed_at + 1, place)
                if last_allocation < gap.start or (room and room.has_place_for(op.result, gap)):
                    if room:
                        room.hold(op.result, gap)
                    yield run[spare.pop().freed_at], op
                    continue
            last_allocation = place


def _may_repeat(block: Block) -> bool:
    flows = (op.interface(RegionFlow) for op in block.owner.ancestors())
    return any(flow and flow.repetition is not Repetition.ONE_REGION for flow in flows)
