"""Reorders independent ops where that lowers the peak.

It works on runs of ops whose effects and sizes are all known, so the buffers that are alive at the ends of a run stay
the same. It tries a few list schedules, counts each exactly, and keeps the best only if it beats the order as it is.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import structure_of
from ir_opt.analysis.access.uses import is_understood
from ir_opt.analysis.access.windows import root_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import CurrentDevice
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.schedule.graph import DependenceGraph
from ir_opt.passes.schedule.greedy import schedules


@dataclass(frozen=True)
class ReorderOps(MemoryPass):
    """Run independent ops in an order that holds less at once."""

    name = "reorder-ops"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        dependences, levels = analyses.dependences, Levels(analyses.function)
        for block in analyses.order.blocks_with_buffers():
            heights = dict(zip(block, levels.estimated_levels(block), strict=True))
            runs = [run for exact in levels.exact_runs(block) for run in _movable_runs(exact, dependences)]
            # A run below the best that the higher ones reach is not worth disturbing.
            reached = max((heights[op] for op in heights.keys() - {op for run in runs for op in run}), default=0)
            for run in sorted(runs, key=lambda run: -max(map(heights.__getitem__, run))):
                if (height := max(map(heights.__getitem__, run))) <= reached:
                    break
                candidates = schedules(DependenceGraph(run, dependences, levels))
                best = min(candidates, key=lambda ops: max(levels.estimated_levels(ops)))
                saved = max(levels.estimated_levels(run)) - max(levels.estimated_levels(best))
                if saved > 0:
                    highest = max(run, key=heights.__getitem__)
                    context.remark(highest, f"the ops around this one are reordered, which saves {saved} bytes")
                    context.statistics["runs reordered"] += 1
                    end = run[-1].next
                    for op in best:
                        op.move_to(block, end)
                reached = max(reached, height - max(saved, 0))


def _movable_runs(ops: list[Operation], dependences: Dependences) -> Iterator[list[Operation]]:
    for is_movable, run in groupby(ops, lambda op: _is_movable(op, dependences)):
        if is_movable:
            yield list(run)


def _is_movable(op: Operation, dependences: Dependences) -> bool:
    """It ends, and has no effect but on memory that it names. An assertion of its own may guard what follows."""
    effects = effects_of(op)
    if not effects or not is_understood(op) or op.implements(CurrentDevice) or op.has_trait(Trait.LEADS_BLOCK):
        return False
    if is_empty_allocation(op):
        return dependences.histories.fences.is_unfenced(op)
    if is_plain_free(op):
        return not dependences.histories.fences.is_observed(root_of(effects.freed[0]))
    is_nest = op.implements(Counts) and all(inner.implements(Counts) or not inner.regions for inner in op.walk())
    return is_nest or structure_of(op) is not None or op.implements(Subscripts) or effects.is_stateless
