"""Fills a buffer where its value is needed, so that no filled template has to stay alive."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping
from dataclasses import dataclass

from ir_opt.analysis.access.affine_symbols import is_mapped_in_affine_loop
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.transfers import Transfer, transfer_of
from ir_opt.analysis.access.uses import uses_by_root
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import Access, History
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.reuse.sink import has_work_between
from ir_opt.rewrite.structured import value_outside


@dataclass(frozen=True)
class RematerializeFills(MemoryPass):
    """Replace each copy of a filled buffer by a fill, and fill that buffer only where it is read."""

    name = "rematerialize-fills"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        graph, histories = analyses.aliases, analyses.histories
        positions = ChainMap({}, graph.order.positions)  # A new fill takes the place of the op that it is made for.
        pending = dict.fromkeys(reversed(histories.allocations))
        while pending:
            if buffer := histories.of(pending.popitem()[0]):
                # The target of a copy that has become a fill may now be a template itself.
                targets = _Template(buffer, positions, context).rewrite()
                pending.update({op: None for target in targets if (op := graph.node(target).defining_op)})


class _Template:
    def __init__(self, buffer: History, positions: MutableMapping[Operation, int], context: PassContext) -> None:
        self.buffer, self.positions, self.context = buffer, positions, context
        self.name = buffer.value.name or "a buffer"
        self.fill: Transfer | None = None
        """The fill whose value every element has."""
        self.last_reader: Operation | None = None
        """The last op that needed that value in the buffer itself."""
        self.remaining = len(buffer.accesses)
        self.targets: list[Value] = []

    def rewrite(self) -> list[Value]:
        """Returns the buffers that are now filled where they were copied to."""
        buffer = self.buffer
        for access in buffer.accesses:
            transfer = transfer_of(access.op, buffer.calls) if not access.loses_track else None
            is_fill = transfer is not None and transfer.is_fill and access.overwrites
            is_fill = is_fill and len(uses_by_root(access.op)) == 1  # A buffer that it measures may be freed later.
            if access.is_free or is_fill or (self.fill and access.overwrites and not access.loses_track):
                self.forget_fill()
                self.fill = transfer if is_fill else None
            elif self.fill and (access.loses_track or access.may_write):
                self.fill_before(access.op)
                self.forget_fill()
            elif self.fill:
                self.read(access, self.fill)
            if access.loses_track:
                break
        self.forget_fill()
        if self.remaining == 1 < len(buffer.accesses) and buffer.accesses[-1].is_free:
            buffer.accesses[-1].op.erase()
            buffer.erase_unused_views()
            buffer.op.erase()
            self.context.statistics["allocations removed"] += 1
        return self.targets

    def read(self, access: Access, fill: Transfer) -> None:
        """A copy becomes a fill, and a load of one element becomes the value. Any other read needs the contents."""
        if self.replace_copy(access.op, fill):
            self.remaining -= 1
            return
        replaced = [self.replace_copy(read.user, fill) or _replace_load(read, fill) for read in access.footprints]
        if not all(replaced):
            self.fill_before(access.op)
        elif len(replaced) == len(access.users):  # Otherwise some op only looks at the buffer.
            self.remaining -= 1

    def may_replace(self, copy: Transfer, fill: Transfer) -> bool:
        """The fill would do for the copy's target what it does for its own."""
        source, target, filled = copy.source, copy.target.value, fill.target
        if isinstance(source, Value) or not copy.is_copy or source.window.root is not self.buffer.value:
            return False
        if copy.is_on_device != fill.is_on_device:
            return False
        if not isinstance(target.type, MemRefType) or not isinstance(filled.value.type, MemRefType):
            return False
        if not (source.has_elements_like(filled) and target.type.memory_space == filled.value.type.memory_space):
            return False
        if not filled.structure:  # The loops of a nest have the sizes of its own buffer.
            is_root = filled.value is self.buffer.value and target.type.shape == filled.value.type.shape
            is_root &= len(uses_by_root(filled.top)[self.buffer.value]) == 1
            return is_root and (None not in (target.type.shape or ()) or source.value is filled.value)
        if None in (target.type.shape or ()) and not (filled.map and filled.map.is_permutation):
            return False  # Such a map covers only a buffer in which some size is 1.
        fits = target.type.shape == filled.value.type.shape or (
            not filled.user.regions and filled.structure.has_generic_form
        )
        return fits and (filled.structure.takes_any_layout or target.type == filled.value.type)

    def replace_copy(self, op: Operation, fill: Transfer) -> bool:
        copy = transfer_of(op, self.buffer.calls)
        if copy is None or not self.may_replace(copy, fill):
            return False
        target = copy.target
        self.context.remark(target.top, f"this copy of {self.name} becomes a fill")
        self.targets.append(target.value)
        mapping = IRMapping()
        self.repeat(fill.target.top, target.top, mapping)
        mapping.lookup(fill.target.user).operands[fill.target.number] = target.value
        target.top.erase()
        self.context.statistics["copies replaced"] += 1
        return True

    def fill_before(self, reader: Operation) -> None:
        """The first reader takes the fill itself. A later one gets another if memory is wanted meanwhile."""
        assert self.fill
        fill = self.fill.target.top
        if self.last_reader is None:
            if has_work_between(fill, reader):
                self.context.remark(fill, f"{self.name} is filled later, where it is first read")
                fill.move_before(reader)
        elif self.buffer.graph.may_allocate_between(self.positions[self.last_reader], self.positions[reader]):
            self.context.remark(reader, f"{self.name} is filled again for this op")
            self.repeat(fill, reader)
            self.context.statistics["fills repeated"] += 1
        self.last_reader = reader

    def repeat(self, fill: Operation, before: Operation, mapping: IRMapping | None = None) -> None:
        self.positions[Rewriter(InsertionPoint(before)).clone(fill, mapping)] = self.positions[before]

    def forget_fill(self) -> None:
        if self.fill and self.last_reader is None:
            self.context.remark(self.fill.target.top, f"this fill goes: nothing reads it from {self.name}")
            self.fill.target.top.erase()
            self.remaining -= 1
        self.fill = self.last_reader = None


def _replace_load(read: Footprint, fill: Transfer) -> bool:
    is_placed = read.window.strides is not None or read.value is read.window.root
    if not (read.element and not read.element.lanes and is_placed and read.has_elements_like(fill.target)):
        return False
    if is_mapped_in_affine_loop(read.user.result):
        return False
    assert isinstance(fill.source, Value)
    Rewriter(InsertionPoint(read.user)).replace_op(read.user, value_outside(fill.source, fill.target.top, read.user))
    return True
