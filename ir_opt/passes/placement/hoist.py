"""Moves allocations up: out of branches, and out of loops."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.extents import Extents
from ir_opt.analysis.lifetime.frees import frees_memory
from ir_opt.analysis.predicates import is_on_stack
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Repetition
from ir_opt.ir.interfaces.evaluation import constant_trip_count
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.placement.rules import (
    MOST_HOISTED_ON_STACK,
    allocations,
    is_harmless,
    may_recurse,
    padded_bytes,
    repetition,
)


@dataclass(frozen=True)
class BufferHoisting(BufferPass):
    """Move each allocation up to a block that dominates all its aliases."""

    name = "buffer-hoisting"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        function = analyses.function
        if not (ops := allocations(function, lambda op, kind: kind.hoists_out_of_blocks)):
            return
        extents, moves = analyses.extents, []
        program = context.cache.setdefault(_Program, _Program(function))
        for op in ops:
            buffer = op.results[0]
            # Once hoisted it is allocated on more paths, and no free would follow on the new ones.
            if not extents.is_tracked(buffer) or extents.may_be_freed(buffer):
                continue
            if not (anchor := _dominating_anchor(op, extents)) or (extents.escapes(buffer) and program.may_free_unseen):
                continue
            if extents.is_returned(buffer) and (extents.graph.freed or program.may_free_results_of(function)):
                continue
            may_run_there = analyses.order.in_one_trace(op, anchor) or is_harmless(op)
            if may_run_there and _crosses_no_fence(op, anchor, analyses):
                moves.append((op, anchor))
        for op, anchor in moves:
            op.move_before(anchor)
            context.statistics["allocations hoisted"] += 1


def _dominating_anchor(op: Operation, extents: Extents) -> Operation | None:
    """The op to put the allocation before, if it should move."""
    tree, needed = extents.tree, {value.block for value in op.operands}
    block = start = _block_of(op)
    anchor, is_in_other_loop = None, False
    while block in tree.parent and block not in needed:
        if extents.stays_under(op.results[0], block) and not is_in_other_loop:
            break
        above = tree.parent[block]
        if above.region is block.region:
            # Two runs of the allocation must not come to share a buffer.
            if tree.repeats_without(start, above) or any(value.owner is above.last for value in op.operands):
                break
            is_in_other_loop = tree.repeats_without(above, start)
            anchor = anchor if is_in_other_loop else above.last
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
    def may_free_unseen(self) -> bool:
        """External code may free a buffer by its address."""
        bodies = {function.symbol_name for function in functions(self._root)}
        calls = (Call.callee(op) for op in self._root.walk() if op.implements(Call))
        return self.has_frees or any(not path or path[-1] not in bodies for path in calls)

    @cached_property
    def _mentioned(self) -> set[str]:
        return {name for op in self._root.walk() for name in Call.callee(op)}

    def may_free_results_of(self, function: Operation) -> bool:
        return self.has_frees and function.symbol_name in self._mentioned


@dataclass(frozen=True)
class BufferLoopHoisting(BufferPass):
    """Move each allocation, with its free, out of the loops whose iterations can share the buffer."""

    name = "buffer-loop-hoisting"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        if not (ops := allocations(analyses.function, lambda op, kind: kind.hoists_out_of_loops)):
            return
        ops.sort(key=is_on_stack)  # These are placed after the others, as mlir-opt places them.
        moves, on_stack = [], 0
        for op, loop in ((op, loop) for op in ops if (loop := _outermost_loop(op, analyses))):
            if is_on_stack(op):
                on_stack += padded_bytes(op)
                if on_stack > MOST_HOISTED_ON_STACK or may_recurse(analyses.function, context):
                    continue
            moves.append((op, loop))
        frees = analyses.extents.paired_frees
        for op, loop in moves:
            op.move_before(loop)
            if free := frees.get(op.results[0]):
                free.move_after(loop)
            context.statistics["allocations hoisted"] += 1


def _outermost_loop(op: Operation, analyses: FunctionAnalyses) -> Operation | None:
    """The last of the loops, each directly in the next, that the allocation can leave."""
    buffer, extents = op.results[0], analyses.extents
    if not extents.is_tracked(buffer) or extents.escapes(buffer) or buffer in extents.freed_otherwise:
        return None
    needed = {value.block.owner for value in op.operands if value.block}
    found, block = None, _block_of(op)
    while (
        repetition(loop := block.owner) is Repetition.LOOP
        and not loop.has_trait(Trait.TERMINATOR)
        and loop is not analyses.function
        and loop not in needed
        and block not in extents.tree.cyclic
        and extents.stays_under(buffer, block.region.blocks[0])
        and (constant_trip_count(loop) or is_harmless(op))
        and (not is_on_stack(op) or any(outer.has_trait(Trait.STACK_SCOPE) for outer in list(loop.ancestors())[1:]))
        and _crosses_no_fence(op, loop, analyses)
    ):
        found, block = loop, _block_of(loop)
    return found


def _crosses_no_fence(op: Operation, anchor: Operation, analyses: FunctionAnalyses) -> bool:
    """Out of a loop, an allocation also passes what stands below it in the body."""
    order = analyses.order
    targets = [order.positions[anchor], *([order.ends[anchor]] if repetition(anchor) is Repetition.LOOP else [])]
    return not any(analyses.fences.in_way_of_allocation(op, target, is_delayed=False) for target in targets)


def _block_of(op: Operation) -> Block:
    assert op.block
    return op.block
