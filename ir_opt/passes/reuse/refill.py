"""Fills a buffer where its value is needed, so that no filled template has to stay alive."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping
from dataclasses import dataclass

from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.transfers import Transfer, transfer_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import Access, History, has_work_between
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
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
        """A copy becomes a fill, and a load of one element becomes the value."""
        whole = transfer_of(access.op, self.buffer.calls) if not access.is_one_op else None
        reads = access.footprints[:1] if whole and self.may_replace(whole, fill) else access.footprints
        needs_contents, users = False, set(access.users)
        for read in reads:
            copy = (
                whole
                if len(reads) == 1 and whole and self.may_replace(whole, fill)
                else transfer_of(read.user, self.buffer.calls)
            )
            if copy and self.may_replace(copy, fill):
                users -= set(copy.target.top.walk())
                self.replace_copy(copy.target, fill)
            elif (
                read.element
                and not read.element.lanes
                and _has_elements_of(read, fill)
                and isinstance(fill.source, Value)
            ):
                users.remove(read.user)
                Rewriter(InsertionPoint(read.user)).replace_op(
                    read.user, value_outside(fill.source, fill.target.top, read.user)
                )
            else:
                needs_contents = True
        if needs_contents:
            self.fill_before(access.op)
        self.remaining -= not users

    def may_replace(self, copy: Transfer, fill: Transfer) -> bool:
        """The fill would do for the copy's target what it does for its own."""
        source, target, filled = copy.source, copy.target.value, fill.target
        if isinstance(source, Value) or not copy.is_copy or source.window.root is not self.buffer.value:
            return False
        if copy.is_on_device != fill.is_on_device:
            return False
        if not isinstance(target.type, MemRefType) or not isinstance(filled.value.type, MemRefType):
            return False
        if not (_has_elements_of(source, fill) and target.type.memory_space == filled.value.type.memory_space):
            return False
        if not filled.structure:  # The loops of a nest have the sizes of its own buffer.
            is_root = filled.value is self.buffer.value and target.type.shape == filled.value.type.shape
            is_root &= all(op is filled.user for op in filled.top.walk() if filled.value in op.operands)
            return is_root and (None not in (target.type.shape or ()) or source.value is filled.value)
        fits = target.type.shape == filled.value.type.shape or (
            not filled.user.regions and filled.structure.has_generic_form
        )
        return fits and (filled.structure.takes_any_layout or target.type == filled.value.type)

    def replace_copy(self, target: Footprint, fill: Transfer) -> None:
        self.context.remark(target.top, f"this copy of {self.buffer.value.name or 'a filled buffer'} becomes a fill")
        self.targets.append(target.value)
        mapping = IRMapping()
        self.repeat(fill.target.top, target.top, mapping)
        mapping.lookup(fill.target.user).operands[fill.target.number] = target.value
        target.top.erase()
        self.context.statistics["copies replaced"] += 1

    def fill_before(self, reader: Operation) -> None:
        """The first reader takes the fill itself. A later one gets another if memory is wanted meanwhile."""
        assert self.fill
        fill = self.fill.target.top
        if self.last_reader is None:
            if has_work_between(fill, reader):
                fill.move_before(reader)
        elif self.buffer.graph.may_allocate_between(self.positions[self.last_reader], self.positions[reader]):
            self.repeat(fill, reader)
            self.context.statistics["fills repeated"] += 1
        self.last_reader = reader

    def repeat(self, fill: Operation, before: Operation, mapping: IRMapping | None = None) -> None:
        self.positions[Rewriter(InsertionPoint(before)).clone(fill, mapping)] = self.positions[before]

    def forget_fill(self) -> None:
        if self.fill and self.last_reader is None:
            self.fill.target.top.erase()
            self.remaining -= 1
        self.fill = self.last_reader = None


def _has_elements_of(read: Footprint, fill: Transfer) -> bool:
    """A view may show the same bytes as another type."""
    types = [type.element_type for type in (read.value.type, fill.target.value.type) if isinstance(type, MemRefType)]
    return len(types) == 2 and types[0] == types[1]
