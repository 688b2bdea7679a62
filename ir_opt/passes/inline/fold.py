"""Folds the producers that compute nothing into their readers: a transpose, a broadcast, a fill."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.access.coverage import dense_order, touches_each_once
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.polynomials import estimate
from ir_opt.analysis.access.transfers import transfer_of
from ir_opt.analysis.access.windows import window_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.peak.levels import Levels, needed_reliefs
from ir_opt.ir.affine import permutation_map
from ir_opt.ir.blocks import Block
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_unused, is_erased, surviving
from ir_opt.passes.inline.counters import composed, loops_in_terms_of
from ir_opt.passes.inline.into_loads import IntoLoads
from ir_opt.passes.inline.into_ops import IntoOp
from ir_opt.passes.inline.production import (
    Production,
    Reader,
    keep_sources,
    keeps_peak,
    production_of,
    relief,
    remove_producer,
    starts_buffer,
)
from ir_opt.rewrite.maker import Maker
from ir_opt.rewrite.structured import can_transpose, transposed

_MOST_READERS = 8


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
    folds = [fold for op in ops if (fold := _Fold.of(op, dependences, levels))]
    places = {op: place for place, op in enumerate(ops)}
    reliefs = [relief([fold.production], places, levels) for fold in folds]
    needed = needed_reliefs(levels.estimated_levels(ops), reliefs) if folds else []
    # From the last, so that a reader that is itself a cheap producer is still as it was.
    for planned, is_needed in reversed(list(zip(folds, needed, strict=True))):
        op = planned.production.op
        fold = None if is_erased(op) else _Fold.of(op, dependences, levels)
        if fold and (is_needed or not fold.has_price):
            what = fold.production.root.name or "its result"
            context.remark(op, f"folded into the ops that read {what}, which is no longer made")
            fold.carry_out(dependences)
            context.statistics["producers folded"] += 1


class _Fold:
    def __init__(self, production: Production) -> None:
        self.production = production
        self.inlinings: list[IntoOp | IntoLoads] = []
        self.views: list[tuple[Footprint, list[int]]] = []
        """The reads that become a transposed view of the source, each with the order of its dimensions."""
        self.has_price = False

    @staticmethod
    def of(op: Operation, dependences: Dependences, levels: Levels) -> _Fold | None:
        if not transfer_of(op, dependences.calls) or not (production := production_of(op, dependences, _MOST_READERS)):
            return None
        if not (starts_buffer(production, dependences) and keeps_peak(production, True, levels)):
            return None
        fold = _Fold(production)
        spaces = {getattr(value.type, "memory_space", None) for value in (production.write.value, *fold._sources)}
        return fold if len(spaces) == 1 and all(fold._add(r, dependences) for r in production.readers) else None

    def _add(self, reader: Reader, dependences: Dependences) -> bool:
        structure = reader.reads[0].structure
        is_named = structure is not None and not structure.is_generic
        orders = [self._view_for(read, dependences) for read in reader.reads] if is_named else [None]
        if None not in orders:
            self.views += [(read, order) for read, order in zip(reader.reads, orders, strict=True) if order is not None]
            self.has_price |= any(
                self._is_slower(read, order or []) for read, order in zip(reader.reads, orders, strict=True)
            )
            return True
        self.inlinings.append((IntoOp if structure else IntoLoads)(self.production, reader, dependences))
        is_read_again = not all(map(touches_each_once, reader.reads)) or (structure and structure.reductions)
        self.has_price |= is_named or bool(is_read_again and self._permutes)
        return self.inlinings[-1].is_possible

    @property
    def _sources(self) -> list[Value]:
        return [source.value for source in self.production.sources]

    @property
    def _source(self) -> Value:
        return self._sources[0]

    @property
    def _permutes(self) -> bool:
        """It takes the elements of its source in another order than they lie in."""
        order = dense_order(self.production.write.pattern) or ()
        for pattern in (source.pattern for source in self.production.sources):
            strides = {term.loop: estimate(term.stride) for term in pattern.terms} if pattern else {}
            steps = [strides[loop] for loop in order if strides.get(loop)]
            if not pattern or steps != sorted(steps):
                return True
        return False

    def _view_for(self, read: Footprint, dependences: Dependences) -> list[int] | None:
        """A named op stays named if a view of the source has just the elements of its operand."""
        production, structure, op = self.production, read.structure, read.user
        if not production.sources or not structure or not structure.takes_any_layout or not can_transpose(self._source):
            return None
        outputs = (dependences.root(op.operands[number]) for number in structure.outputs)
        if any(dependences.may_alias(dependences.root(self._source), output, op) for output in outputs):
            return None
        wanted, given = read.value.type, self._source.type
        if not (isinstance(wanted, MemRefType) and isinstance(given, MemRefType) and wanted.shape and given.shape):
            return None
        # Which element of the source each element of the operand is.
        maps = [permutation_map(range(len(wanted.shape)))] * len(op.operands)
        loops = loops_in_terms_of(production.write, Footprint(op, op, read.number, True, False, Structure(maps, ())))
        source = production.sources[0]
        source_map = source.structure.maps[source.number] if source.structure else None
        map = composed(source_map, loops, len(wanted.shape)) if loops is not None and source_map else None
        if map is None or not map.is_permutation or wanted.element_type != given.element_type:
            return None
        order = sorted(range(len(given.shape)), key=lambda d: map.results[d].dimension or 0)
        is_all = read.window.is_whole and tuple(given.shape[d] for d in order) == wanted.shape
        return order if is_all else None

    def _is_slower(self, read: Footprint, order: list[int]) -> bool:
        """The innermost loop went along the operand's last dimension, which is no longer the last in memory."""
        map = read.structure.maps[read.number] if read.structure else None
        strides = window_of(self._source).strides
        if not map or not order or (strides and strides[order[-1]] == 1):
            return False
        linear = map.results[-1].linear
        return linear is None or f"d{map.dimension_count - 1}" in linear[1]

    def carry_out(self, dependences: Dependences) -> None:
        keep_sources(self.production)
        replaced = [read.value.defining_op for read, _ in self.views]
        for read, order in self.views:
            read.user.operands[read.number] = transposed(Maker.before(read.user), self._source, order)
        for each in self.inlinings:
            each.carry_out()
        erase_unused(replaced)
        remove_producer(self.production, True, dependences)
