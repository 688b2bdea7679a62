"""Moves allocations up: out of branches, and out of loops."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ir_opt.analysis.lifetime.extents import Buffers, allocations, frees_memory, repetition
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, Call, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.passes.alias_pass import AliasPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class BufferHoisting(AliasPass):
    """Move each allocation up to a block that dominates all its aliases."""

    name = "buffer-hoisting"

    def run(self, function: Operation, context: PassContext) -> None:
        if not (ops := allocations(function, lambda op, kind: kind.hoists_out_of_blocks)):
            return
        buffers = Buffers(self.aliases(function, context))
        program = context.cache.setdefault(_Program, _Program(function))
        for op in ops:
            buffer = op.results[0]
            # Once hoisted it is allocated on more paths, and no free would follow on the new ones.
            if not buffers.is_tracked(buffer) or buffers.may_be_freed(buffer):
                continue
            if not (anchor := _dominating_anchor(op, buffers)) or (buffers.escapes(buffer) and program.has_frees):
                continue
            if buffers.is_returned(buffer) and (buffers.graph.freed or program.may_free_results_of(function)):
                continue
            op.move_before(anchor)
            context.statistics["allocations hoisted"] += 1


def _dominating_anchor(op: Operation, buffers: Buffers) -> Operation | None:
    """The op to put the allocation before, if it should move."""
    tree, needed = buffers.tree, {value.block for value in op.operands}
    block = start = _block_of(op)
    anchor = None
    while block in tree.parent and block not in needed and not buffers.stays_under(op.results[0], block):
        above = tree.parent[block]
        if above.region is block.region:
            # Two runs of the allocation must not come to share a buffer.
            if tree.repeats_without(start, above) or any(value.owner is above.last for value in op.operands):
                break
            anchor = above.last
        elif repetition(block.owner) is Repetition.ONE_REGION:
            anchor, start = block.owner, above
        else:
            break
        block = above
    return anchor


class _Program:
    """Whether a buffer that leaves its function may meet a free. Before deallocation there is none to meet."""

    def __init__(self, function: Operation) -> None:
        *_, self._root = function.ancestors()

    @cached_property
    def has_frees(self) -> bool:
        return any(map(frees_memory, self._root.walk()))

    @cached_property
    def _mentioned(self) -> set[str]:
        return {name for op in self._root.walk() for name in Call.callee(op)}

    def may_free_results_of(self, function: Operation) -> bool:
        return self.has_frees and function.symbol_name in self._mentioned


@dataclass(frozen=True)
class BufferLoopHoisting(AliasPass):
    """Move each allocation, with its free, out of the loops whose iterations can share the buffer."""

    name = "buffer-loop-hoisting"

    def run(self, function: Operation, context: PassContext) -> None:
        if not (ops := allocations(function, lambda op, kind: kind.hoists_out_of_loops)):
            return
        buffers = Buffers(self.aliases(function, context))
        moves = [(op, loop) for op in sorted(ops, key=_is_on_stack) if (loop := _outermost_loop(op, buffers))]
        frees = buffers.paired_frees
        for op, loop in moves:
            op.move_before(loop)
            if free := frees.get(op.results[0]):
                free.move_after(loop)
            context.statistics["allocations hoisted"] += 1


def _outermost_loop(op: Operation, buffers: Buffers) -> Operation | None:
    """The last of the loops, each directly in the next, that the allocation can leave."""
    buffer = op.results[0]
    if not buffers.is_tracked(buffer) or buffers.escapes(buffer) or buffer in buffers.freed_otherwise:
        return None
    needed = {value.block.owner for value in op.operands if value.block}
    found, block = None, _block_of(op)
    while (
        repetition(loop := block.owner) is Repetition.LOOP
        and not loop.has_trait(Trait.TERMINATOR)
        and loop is not buffers.graph.order.function
        and loop not in needed
        and block not in buffers.tree.cyclic
        and buffers.stays_under(buffer, block.region.blocks[0])
    ):
        found, block = loop, _block_of(loop)
    return found


def _is_on_stack(op: Operation) -> bool:
    """These are placed after the others, as mlir-opt places them."""
    kind = op.interface(Allocation)
    return kind is not None and kind.on_stack


def _block_of(op: Operation) -> Block:
    assert op.block
    return op.block
