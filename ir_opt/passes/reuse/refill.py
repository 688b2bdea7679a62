"""Fills a buffer where its value is needed, so that no filled template has to stay alive."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping
from dataclasses import dataclass

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import Access, History, has_work_between
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.interfaces import Copy, Fill, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext


@dataclass(frozen=True)
class RematerializeFills(MemoryPass):
    """Replace each copy of a filled buffer by a fill, and fill that buffer only where it is read."""

    name = "rematerialize-fills"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        graph, histories = analyses.aliases, analyses.histories
        if not any(map(_is_fill, graph.order.ops)):
            return
        positions = ChainMap({}, graph.order.positions)  # A new fill takes the place of the op that it is made for.
        pending = dict.fromkeys(reversed(histories.allocations()))
        while pending:
            if buffer := histories.of(pending.popitem()[0]):
                # The target of a copy that has become a fill may now be a template itself.
                targets = _Template(buffer, positions, context).rewrite()
                pending.update({op: None for target in targets if (op := graph.node(target).defining_op)})


class _Template:
    def __init__(self, buffer: History, positions: MutableMapping[Operation, int], context: PassContext) -> None:
        self.buffer = buffer
        self.positions = positions
        self.statistics = context.statistics
        self.fill: Operation | None = None
        """The fill whose value every element has."""
        self.last_reader: Operation | None = None
        """The last op that needed that value in the buffer itself."""
        self.remaining = len(buffer.accesses)
        self.targets: list[Value] = []

    def rewrite(self) -> list[Value]:
        """Returns the buffers that are now filled where they were copied to."""
        buffer = self.buffer
        for access in buffer.accesses:
            if access.is_free or (access.overwrites and not access.loses_track):
                self.forget_fill()
                self.fill = access.op if _is_fill(access.op) else None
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
            self.statistics["allocations removed"] += 1
        return self.targets

    def read(self, access: Access, fill: Operation) -> None:
        copies = [user for user in access.users if access.operands(user) == [0] and _may_replace(user, fill)]
        others = access.users.keys() - copies
        if any(map(access.needs_contents, others)):
            self.fill_before(access.op)
        self.remaining -= not others
        for copy in copies:
            self.targets.append(copy.operands[1])
            self.repeat(fill, copy).operands[-1] = copy.operands[1]
            copy.erase()
            self.statistics["copies replaced"] += 1

    def fill_before(self, reader: Operation) -> None:
        """The first reader takes the fill itself. A later one gets another if memory is wanted meanwhile."""
        assert self.fill
        positions = self.positions
        if self.last_reader is None:
            if has_work_between(self.fill, reader):
                self.fill.move_before(reader)
        elif self.buffer.graph.may_allocate_between(positions[self.last_reader], positions[reader]):
            self.repeat(self.fill, reader)
            self.statistics["fills repeated"] += 1
        self.last_reader = reader

    def repeat(self, fill: Operation, before: Operation) -> Operation:
        copy = Rewriter(InsertionPoint(before)).clone(fill)
        self.positions[copy] = self.positions[before]
        return copy

    def forget_fill(self) -> None:
        if self.fill and self.last_reader is None:
            self.fill.erase()
            self.remaining -= 1
        self.fill = self.last_reader = None


def _is_fill(op: Operation) -> bool:
    fill = op.interface(Fill)
    return fill is not None and holds(fill.applies, op)


def _may_replace(op: Operation, fill: Operation) -> bool:
    """`op` is a copy, and the fill would do for its target what it does for its own."""
    copy, interface = op.interface(Copy), fill.interface(Fill)
    if copy is None or interface is None or op.results or not holds(copy.applies, op):
        return False
    filled, source, target = fill.operands[-1].type, op.operands[0].type, op.operands[1].type
    if not (isinstance(filled, MemRefType) and isinstance(source, MemRefType) and isinstance(target, MemRefType)):
        return False
    has_same_elements = filled.element_type == source.element_type == target.element_type
    fits = target.shape is not None and (interface.any_shape or target.shape == filled.shape)
    return has_same_elements and fits and target.memory_space == filled.memory_space
