"""Turns small heap allocations into stack allocations."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.extents import Extents
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.data_layout import DataLayout
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces import Allocation, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.placement.rules import allocations, gives_affine_operands, may_recurse, padded_bytes, repetition

# As a multiple of the largest buffer. By default that is 1 MiB, an eighth of the usual stack.
_LARGEST_FRAME = 1024


@dataclass(frozen=True)
class PromoteBuffersToStack(BufferPass):
    """Allocate small buffers that have no free on the stack, unless they escape or are in a loop."""

    name = "promote-buffers-to-stack"

    max_alloc_size_in_bytes: int = field(default=1024, metadata={"help": "The largest buffer to promote."})
    max_rank_of_allocated_memref: int = field(
        default=1, metadata={"help": "The highest rank of a promoted buffer whose dynamic sizes are ranks."}
    )

    def __post_init__(self) -> None:
        for limit in self.max_alloc_size_in_bytes, self.max_rank_of_allocated_memref:
            if not isinstance(limit, int) or limit < 0:
                raise MLIRError(f"the limits of pass '{self.name}' are integers from 0 up, not {limit!r}")

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        ops = allocations(analyses.function, lambda op, kind: not kind.on_stack and self._is_small(op))
        if not ops or may_recurse(analyses.function, context):
            return
        extents, room = analyses.extents, _LARGEST_FRAME * self.max_alloc_size_in_bytes
        for op in [op for op in ops if _may_live_on_stack(op, extents)]:
            kind, size = op.interface(Allocation), padded_bytes(op)
            if kind and size <= room and (on_stack := kind.build_stack_form(op)):
                room -= size
                for old, new in zip(op.results, on_stack.results, strict=False):
                    new.name = old.name
                rewriter = Rewriter(InsertionPoint(op))
                rewriter.replace_op(op, rewriter.insert(on_stack))
                context.statistics["allocations promoted"] += 1

    def _is_small(self, op: Operation) -> bool:
        type = op.results[0].type
        if not isinstance(type, MemRefType) or type.shape is None:
            return False
        if (bits := DataLayout.at(op).nominal_bits(type.element_type)) is None:
            return False
        if None in type.shape:
            has_small_sizes = bool(op.operands) and all(map(_is_rank, op.operands))
            if not has_small_sizes or len(type.shape) > self.max_rank_of_allocated_memref:
                return False
        return math.prod(size for size in type.shape if size is not None) * bits <= 8 * self.max_alloc_size_in_bytes


def _is_rank(value: Value) -> bool:
    return value.defining_op is not None and value.defining_op.has_trait(Trait.RANK)


def _may_live_on_stack(op: Operation, extents: Extents) -> bool:
    buffer = op.results[0]
    if not extents.is_tracked(buffer) or extents.escapes(buffer):
        return False
    if extents.may_be_freed(buffer) or extents.is_returned(buffer):
        return False
    if gives_affine_operands(buffer, extents.graph):
        return False
    has_scope, block = False, op.block
    while block and block not in extents.tree.cyclic:
        owner = block.owner
        if not has_scope and owner.has_trait(Trait.STACK_SCOPE):
            if not extents.stays_under(buffer, block.region.blocks[0]):
                return False
            has_scope = True
        if owner is extents.graph.order.function:
            return has_scope
        if repetition(owner) is not Repetition.ONE_REGION:
            return False
        block = owner.block
    return False
