"""Lets an elementwise op write its result over an input that nothing needs afterwards."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.lifetime.history import LocalBuffer, local_buffers
from ir_opt.ir.interfaces import Copy, Elementwise, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.alias_pass import BufferPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class ReuseBuffersInPlace(BufferPass):
    """Write the result of an elementwise op or a copy over an input that dies there."""

    name = "reuse-buffers-in-place"

    def rewrite(self, graph: AliasGraph, context: PassContext) -> bool:
        # All is decided from the IR as it is now. A merge changes only which allocation holds a buffer.
        dying: defaultdict[Operation, dict[LocalBuffer, list[int]]] = defaultdict(dict)
        born: list[tuple[LocalBuffer, int]] = []
        for buffer in local_buffers(graph):
            steps = buffer.steps
            if steps and steps[0].overwrites and len(outputs := steps[0].operands(steps[0].op)) == 1:
                born.append((buffer, outputs[0]))
            if len(steps) > 1 and steps[-1].is_free and _ends_in_a_read(buffer):
                dying[steps[-2].op][buffer] = steps[-2].operands(steps[-2].op)
        holders: dict[LocalBuffer, Operation] = {}
        for new, output in sorted(born, key=lambda item: graph.order.positions[item[0].steps[0].op]):
            op = new.steps[0].op
            for old, inputs in dying[op].items():
                holder = holders.get(old, old.op)
                if _goes_in_step(op, inputs, output) and (replacement := _replacement(new, output, inputs[0], holder)):
                    del dying[op][old]
                    holders[new] = holder
                    _merge(new, old, replacement, holder)
                    break
        context.statistics["allocations removed"] += len(holders)
        return bool(holders)


def _ends_in_a_read(buffer: LocalBuffer) -> bool:
    """The step before the free only reads, all through one whole view, and no alias is left behind."""
    if any(step.loses_track for step in buffer.steps[:-1]):
        return False
    step = buffer.steps[-2]
    values = {step.op.operands[number] for number in step.operands(step.op)}
    return step.is_one_op and len(values) == 1 and buffer.is_whole[values.pop()] and not step.may_write


def _is_copy(op: Operation) -> bool:
    copy = op.interface(Copy)
    return copy is not None and holds(copy.applies, op)


def _goes_in_step(op: Operation, inputs: list[int], output: int) -> bool:
    elementwise = op.interface(Elementwise)
    if _is_copy(op):
        return (inputs, output) == ([0], 1)
    return elementwise is not None and all(elementwise.in_step(op, input, output) for input in inputs)


def _replacement(new: LocalBuffer, output: int, input: int, holder: Operation) -> Value | None:
    """The value that can stand for the new buffer, if the allocation `holder` can serve for it."""
    operands = new.steps[0].op.operands
    read, written = operands[input], operands[output]
    spaces = {getattr(op.results[0].type, "memory_space", op) for op in (holder, new.op)}
    if len(spaces) > 1 or not new.allocation.may_share(holder, new.op):
        return None
    # Whole views with the identity layout have their elements in the same order.
    if read.type != written.type or not isinstance(read.type, MemRefType) or read.type.layout:
        return None
    if written is not new.value:
        is_same_size = holder.results[0].type == new.value.type and holder.operands == new.op.operands
        return holder.results[0] if is_same_size else None
    # A view will do only if we can see the free, and point that at the allocation.
    is_freed_here = new.steps[-1].is_free and not any(step.loses_track for step in new.steps[:-1])
    return read if read is holder.results[0] or is_freed_here else None


def _merge(new: LocalBuffer, old: LocalBuffer, replacement: Value, holder: Operation) -> None:
    op = new.steps[0].op
    old.steps[-1].op.erase()
    old.erase_unused_views()
    for view in new.views_above(op):
        view.move_before(op)
    if replacement is not holder.results[0]:
        free = new.steps[-1]
        free.op.operands[free.operands(free.op)[0]] = holder.results[0]
    new.value.replace_all_uses_with(replacement)
    new.op.erase()
    if _is_copy(op):
        op.erase()
