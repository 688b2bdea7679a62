"""Allocates the scratch of a loop inside it, where the loop's body then needs less at once."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import History
from ir_opt.analysis.peak.levels import Levels, needed_savings
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_unused, erase_with_feeders


class _Scratch(NamedTuple):
    history: History
    ops: list[Operation]
    """Of the loop's body, that use it."""


@dataclass(frozen=True)
class SinkIntoLoops(MemoryPass):
    """Move an allocation into the loop that overwrites it at each turn, where that lowers the peak."""

    name = "sink-into-loops"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        by_body: defaultdict[Block, list[_Scratch]] = defaultdict(list)
        for history in analyses.histories if analyses.edges.exact_ops else ():
            if analyses.fences.is_unfenced(history.op) and (scratch := _scratch_of(history)) and scratch.ops[0].block:
                by_body[scratch.ops[0].block].append(scratch)
        levels, at_peak = Levels(analyses.function), dict[Operation, bool]()
        for block in dict.fromkeys(body.owner.block for body in by_body if body.owner.block):
            heights = levels.estimated_levels(block)
            peak = max(heights)
            at_peak |= {op: height == peak for op, height in zip(block, heights, strict=True)}
        bodies = [body for body in by_body if at_peak[body.owner]]
        chosen = [scratch for body in bodies for scratch in _needed(body, by_body[body], levels)]
        for history, ops in chosen:
            context.remark(
                history.op, f"{history.value.name or 'the buffer'} is allocated inside the loop that uses it"
            )
            _sink(history, ops)
            context.statistics["allocations sunk into loops"] += 1


def _scratch_of(history: History) -> _Scratch | None:
    if len(history.accesses) != 2 or not history.accesses[1].is_free or history.accesses[0].loses_track:
        return None
    ops = history.accesses[0].ops_of_one_turn()
    return _Scratch(history, ops) if ops and ops[-1].next and not history.is_measured else None


def _needed(body: Block, candidates: list[_Scratch], levels: Levels) -> list[_Scratch]:
    places = {op: place for place, op in enumerate(body)}
    savings = []
    for history, ops in candidates:
        size = levels.estimated_bytes(history.value)
        savings.append([(range(places[ops[0]]), size), (range(places[ops[-1]] + 1, len(places)), size)])
    needed = needed_savings(levels.estimated_levels(body), savings)
    return [scratch for scratch, is_needed in zip(candidates, needed, strict=True) if is_needed]


def _sink(history: History, ops: list[Operation]) -> None:
    allocation = history.op.interface(Allocation)
    if allocation and (free := allocation.build_free(history.value)):
        loop, old_free = (access.op for access in history.accesses)
        for op in (history.op, *history.views_above(loop)):
            op.move_before(ops[0])
        InsertionPoint.after(ops[-1]).insert(free)
        erase_with_feeders(old_free)
        erase_unused(history.views)
