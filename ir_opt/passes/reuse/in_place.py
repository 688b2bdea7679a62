"""Lets an elementwise op write its result over an input that nothing needs afterwards."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import History
from ir_opt.ir.interfaces import Copy, Elementwise, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import INDEX, MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext


@dataclass(frozen=True)
class ReuseBuffersInPlace(MemoryPass):
    """Write the result of an elementwise op or a copy over an input that dies there."""

    name = "reuse-buffers-in-place"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        # All is decided from the IR as it is now. A merge changes only which allocation holds a buffer.
        dying: defaultdict[Operation, dict[History, list[int]]] = defaultdict(dict)
        born: list[tuple[History, int]] = []
        positions, fences = analyses.order.positions, analyses.fences
        for buffer in analyses.histories:
            accesses = buffer.accesses
            if accesses and accesses[0].overwrites and len(outputs := accesses[0].operands(accesses[0].op)) == 1:
                born.append((buffer, outputs[0]))
            if len(accesses) > 1 and accesses[-1].is_free and _ends_in_a_read(buffer):
                dying[accesses[-2].op][buffer] = accesses[-2].operands(accesses[-2].op)
        holders: dict[History, Operation] = {}
        for new, output in sorted(born, key=lambda item: positions[item[0].accesses[0].op]):
            op = new.accesses[0].op
            for old, inputs in dying[op].items():
                holder = holders.get(old, old.op)
                if not _goes_in_step(op, inputs, output) or fences.in_way_of_allocation(new.op, positions[holder]):
                    continue
                if replacement := _replacement(new, output, inputs[0], holder):
                    del dying[op][old]
                    holders[new] = holder
                    _merge(new, old, replacement, holder)
                    break
        context.statistics["allocations removed"] += len(holders)


def _ends_in_a_read(buffer: History) -> bool:
    """The access before the free only reads, all through one whole view, and no alias is left behind."""
    if any(access.loses_track for access in buffer.accesses[:-1]):
        return False
    access = buffer.accesses[-2]
    values = {access.op.operands[number] for number in access.operands(access.op)}
    return access.is_one_op and len(values) == 1 and buffer.is_whole[values.pop()] and not access.may_write


def _is_copy(op: Operation) -> bool:
    copy = op.interface(Copy)
    return copy is not None and holds(copy.applies, op)


def _goes_in_step(op: Operation, inputs: list[int], output: int) -> bool:
    elementwise = op.interface(Elementwise)
    if _is_copy(op):
        return (inputs, output) == ([0], 1)
    return elementwise is not None and all(elementwise.in_step(op, input, output) for input in inputs)


def _replacement(new: History, output: int, input: int, holder: Operation) -> Value | None:
    """The value that can stand for the new buffer, if the allocation `holder` can serve for it."""
    operands = new.accesses[0].op.operands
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
    # Other sizes have the same values here, but an affine loop's bound must come from the very ones.
    if holder.operands != new.op.operands and _is_measured(new):
        return None
    # A view will do only if we can see the free, and point that at the allocation.
    is_freed_here = new.accesses[-1].is_free and not any(access.loses_track for access in new.accesses[:-1])
    return read if read is holder.results[0] or is_freed_here else None


def _is_measured(buffer: History) -> bool:
    """Whether some op takes a size from it, as `memref.dim` does."""
    users = (user for value in buffer.is_whole for user in value.users)
    return any(result.type == INDEX and result.users for user in users for result in user.results)


def _merge(new: History, old: History, replacement: Value, holder: Operation) -> None:
    op = new.accesses[0].op
    old.accesses[-1].op.erase()
    old.erase_unused_views()
    for view in new.views_above(op):
        view.move_before(op)
    if replacement is not holder.results[0]:
        free = new.accesses[-1]
        free.op.operands[free.operands(free.op)[0]] = holder.results[0]
    new.value.replace_all_uses_with(replacement)
    new.op.erase()
    if _is_copy(op):
        op.erase()
