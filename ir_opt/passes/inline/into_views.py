"""Lets a named op read a transposed view of a producer's source, so that it stays named."""

from __future__ import annotations

from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.maps import composed, is_direct, linear_form
from ir_opt.analysis.access.windows import root_of, window_of
from ir_opt.ir.affine import permutation_map
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.types import MemRefType
from ir_opt.passes.cleanup import erase_unused
from ir_opt.passes.inline.counters import loops_in_terms_of
from ir_opt.passes.inline.production import Production, Reader
from ir_opt.rewrite.maker import Maker
from ir_opt.rewrite.views import can_be_sliced, transposed


class IntoViews:
    """The producer must only move elements, and have a source."""

    def __init__(self, production: Production, reader: Reader, dependences: Dependences) -> None:
        self.write, self.source, self.reader = production.write, production.sources[0], reader
        self.orders: dict[Footprint, list[int]] = {}
        """For each read, the dimensions of the source in the order in which the view has them."""
        self.is_possible = self._takes_view(dependences) and all(map(self._add_read, reader.reads))

    def _takes_view(self, dependences: Dependences) -> bool:
        op, structure, source = self.reader.op, self.reader.reads[0].structure, self.source.value
        if not structure or not structure.takes_any_layout or not can_be_sliced(source):
            return False
        if not self.source.map or not is_direct(self.source.map):  # It may then be longer than what is read of it.
            return False
        outputs = (root_of(op.operands[number]) for number in structure.outputs)
        return not any(dependences.may_alias(root_of(source), output, op) for output in outputs)

    def _add_read(self, read: Footprint) -> bool:
        """A view of the source must have just the elements of the operand."""
        wanted, given = read.value.type, self.source.value.type
        if not (isinstance(wanted, MemRefType) and isinstance(given, MemRefType) and wanted.shape and given.shape):
            return False
        if not read.window.is_whole or not read.has_elements_like(self.source):
            return False
        order = self._order_for(read, len(wanted.shape))
        if order is None or tuple(given.shape[d] for d in order) != wanted.shape:
            return False
        self.orders[read] = order
        return True

    def _order_for(self, read: Footprint, rank: int) -> list[int] | None:
        """It asks which element of the source an op would get that went through the operand in order."""
        in_order = Structure([permutation_map(range(rank))] * len(read.user.operands), ())
        loops = loops_in_terms_of(self.write, Footprint(read.top, read.user, read.number, True, False, in_order))
        map = composed(self.source.map, loops, rank) if loops is not None and self.source.map else None
        if map is None or not map.is_permutation:
            return None
        return sorted(range(len(map.results)), key=lambda d: map.results[d].dimension or 0)

    @property
    def is_slower(self) -> bool:
        """The innermost loop goes along an operand's last dimension, which is no longer the last in memory."""
        strides = window_of(self.source.value).strides
        scattered = (read for read, order in self.orders.items() if not strides or strides[order[-1]] != 1)
        return any(map(_goes_along_rows, scattered))

    def carry_out(self) -> None:
        op, replaced = self.reader.op, [read.value.defining_op for read in self.orders]
        for read, order in self.orders.items():
            op.operands[read.number] = transposed(Maker.before(op), self.source.value, order)
        erase_unused(replaced)


def _goes_along_rows(read: Footprint) -> bool:
    if not read.map:
        return False
    linear = linear_form(read.map.results[-1])
    return linear is None or read.map.dimension_count - 1 in linear.factors
