"""Folds the producers that compute nothing into their readers: a transpose, a broadcast, a fill."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.analysis.access.coverage import dense_order, touches_each_once
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.polynomials import estimate
from ir_opt.analysis.access.transfers import transfer_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.peak.levels import Levels, needed_savings
from ir_opt.ir.blocks import Block
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import is_erased, surviving
from ir_opt.passes.inline.into_loads import IntoLoads
from ir_opt.passes.inline.into_ops import IntoOp
from ir_opt.passes.inline.into_views import IntoViews
from ir_opt.passes.inline.production import (
    Production,
    Reader,
    keep_sources,
    keeps_peak,
    production_of,
    remove_producer,
    saving_of,
    starts_buffer,
)

_MOST_READERS = 8

_Step = IntoViews | IntoOp | IntoLoads


@dataclass(frozen=True)
class FoldProducers(MemoryPass):
    """Replace a transpose, a broadcast or a fill by a view, an indexing map or a scalar in the ops that read it."""

    name = "fold-producers"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        dependences, levels = analyses.dependences, Levels(analyses.function)
        for block in surviving(analyses.order.blocks_with_buffers()):
            _fold_block(block, dependences, levels, context)


def _fold_block(block: Block, dependences: Dependences, levels: Levels, context: PassContext) -> None:
    """One that may cost time, or a named op, is folded only where the peak needs it."""
    ops = block.operations
    folds = [fold for op in ops if (fold := _fold_of(op, dependences, levels))]
    places = {op: place for place, op in enumerate(ops)}
    savings = [saving_of([fold.production], places, levels) for fold in folds]
    needed = needed_savings(levels.estimated_levels(ops), savings) if folds else []
    # From the last, so that a reader that is itself a cheap producer is still as it was.
    for planned, is_needed in reversed(list(zip(folds, needed, strict=True))):
        op = planned.production.op
        fold = None if is_erased(op) else _fold_of(op, dependences, levels)
        if fold and (is_needed or not fold.may_cost_time):
            what = fold.production.root.name or "its result"
            context.remark(op, f"folded into the ops that read {what}, which is no longer made")
            fold.carry_out(dependences)
            context.statistics["producers folded"] += 1


class _Fold(NamedTuple):
    production: Production
    steps: list[_Step]
    """One for each reader."""

    @property
    def may_cost_time(self) -> bool:
        return any(_may_cost_time(step, self.production) for step in self.steps)

    def carry_out(self, dependences: Dependences) -> None:
        keep_sources(self.production)
        for step in self.steps:
            step.carry_out()
        remove_producer(self.production, dependences, is_first=True)


def _fold_of(op: Operation, dependences: Dependences, levels: Levels) -> _Fold | None:
    if not transfer_of(op, dependences.calls) or not (production := production_of(op, dependences, _MOST_READERS)):
        return None
    if not (starts_buffer(production, dependences) and keeps_peak(production, dependences, levels, is_first=True)):
        return None
    spaces = {getattr(side.value.type, "memory_space", None) for side in (production.write, *production.sources)}
    steps = [_step_for(reader, production, dependences) for reader in production.readers]
    return _Fold(production, steps) if len(spaces) == 1 and all(step.is_possible for step in steps) else None


def _step_for(reader: Reader, production: Production, dependences: Dependences) -> _Step:
    structure = reader.reads[0].structure
    if structure is None:
        return IntoLoads(production, reader, dependences)
    views = IntoViews(production, reader, dependences) if production.sources and not structure.is_generic else None
    return views if views and views.is_possible else IntoOp(production, reader, dependences)


def _may_cost_time(step: _Step, production: Production) -> bool:
    """A named op becomes generic, or elements that are read again and again no longer lie in order."""
    if isinstance(step, IntoViews):
        return step.is_slower
    reads = step.reader.reads
    structure = reads[0].structure
    if structure and not structure.is_generic:
        return True
    is_read_again = not all(map(touches_each_once, reads)) or bool(structure and structure.reductions)
    return is_read_again and _permutes(production)


def _permutes(production: Production) -> bool:
    """It takes the elements of its source in another order than they lie in."""
    order = dense_order(production.write.pattern) or ()
    for pattern in (source.pattern for source in production.sources):
        strides = {term.loop: estimate(term.stride) for term in pattern.terms} if pattern else {}
        steps = [strides[loop] for loop in order if strides.get(loop)]
        if not pattern or steps != sorted(steps):
            return True
    return False
