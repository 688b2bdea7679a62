"""Fills a buffer where its value is needed, so that no filled template has to stay alive."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.lifetime.history import LocalBuffer, Step, has_work_between, local_buffer
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.interfaces import Copy, Fill, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.alias_pass import BufferPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class RematerializeFills(BufferPass):
    """Replace each copy of a filled buffer by a fill, and fill that buffer only where it is read."""

    name = "rematerialize-fills"

    def rewrite(self, graph: AliasGraph, context: PassContext) -> bool:
        if not any(map(_is_fill, graph.order.ops)):
            return False
        pending = dict.fromkeys(graph.order.ops[position] for position in reversed(graph.allocating))
        while pending:
            if buffer := local_buffer(pending.popitem()[0], graph):
                # The target of a copy that has become a fill may now be a template itself.
                targets = _Template(buffer, context).rewrite()
                pending.update({op: None for target in targets if (op := graph.node(target).defining_op)})
        return True


class _Template:
    def __init__(self, buffer: LocalBuffer, context: PassContext) -> None:
        self.buffer = buffer
        self.order = buffer.graph.order
        self.statistics = context.statistics
        self.fill: Operation | None = None
        """The fill whose value every element has."""
        self.last_reader: Operation | None = None
        """The last op that needed that value in the buffer itself."""
        self.remaining = len(buffer.steps)
        self.targets: list[Value] = []

    def rewrite(self) -> list[Value]:
        """Returns the buffers that are now filled where they were copied to."""
        buffer = self.buffer
        for step in buffer.steps:
            if step.is_free or (step.overwrites and not step.loses_track):
                self.forget_fill()
                self.fill = step.op if _is_fill(step.op) else None
            elif self.fill and (step.loses_track or step.may_write):
                self.fill_before(step.op)
                self.forget_fill()
            elif self.fill:
                self.read(step, self.fill)
            if step.loses_track:
                break
        self.forget_fill()
        if self.remaining == 1 < len(buffer.steps) and buffer.steps[-1].is_free:
            buffer.steps[-1].op.erase()
            buffer.erase_unused_views()
            buffer.op.erase()
            self.statistics["allocations removed"] += 1
        return self.targets

    def read(self, step: Step, fill: Operation) -> None:
        copies = [user for user in step.users if step.operands(user) == [0] and _may_replace(user, fill)]
        others = step.users.keys() - copies
        if any(map(step.needs_contents, others)):
            self.fill_before(step.op)
        self.remaining -= not others
        for copy in copies:
            self.targets.append(copy.operands[1])
            self.repeat(fill, copy).operands[-1] = copy.operands[1]
            copy.erase()
            self.statistics["copies replaced"] += 1

    def fill_before(self, reader: Operation) -> None:
        """The first reader takes the fill itself. A later one gets another if memory is wanted meanwhile."""
        assert self.fill
        positions = self.order.positions
        if self.last_reader is None:
            if has_work_between(self.fill, reader):
                self.fill.move_before(reader)
        elif self.buffer.graph.may_allocate_between(positions[self.last_reader], positions[reader]):
            self.repeat(self.fill, reader)
            self.statistics["fills repeated"] += 1
        self.last_reader = reader

    def repeat(self, fill: Operation, before: Operation) -> Operation:
        copy = Rewriter(InsertionPoint(before)).clone(fill)
        self.order.positions[copy] = self.order.positions.get(before, -1)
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
