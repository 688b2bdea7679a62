"""Turns small heap allocations into stack allocations."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ir_opt.analysis.lifetime.extents import Buffers, allocations, repetition
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces import Allocation, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.types import ComplexType, MemRefType, ScalarType, VectorType
from ir_opt.ir.values import Value
from ir_opt.passes.alias_pass import AliasPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class PromoteBuffersToStack(AliasPass):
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

    def run(self, function: Operation, context: PassContext) -> None:
        if not (ops := allocations(function, lambda op, kind: not kind.on_stack and self._is_small(op))):
            return
        buffers = Buffers(self.aliases(function, context))
        for op in [op for op in ops if _may_live_on_stack(op, buffers)]:
            kind = op.interface(Allocation)
            if kind and (on_stack := kind.build_stack_form(op)):
                for old, new in zip(op.results, on_stack.results, strict=False):
                    new.name = old.name
                rewriter = Rewriter(InsertionPoint(op))
                rewriter.replace_op(op, rewriter.insert(on_stack))
                context.statistics["allocations promoted"] += 1

    def _is_small(self, op: Operation) -> bool:
        type = op.results[0].type
        if not isinstance(type, MemRefType) or type.shape is None or (bits := _element_bits(type)) is None:
            return False
        if None in type.shape:
            has_small_sizes = bool(op.operands) and all(map(_is_rank, op.operands))
            if not has_small_sizes or len(type.shape) > self.max_rank_of_allocated_memref:
                return False
        return math.prod(size for size in type.shape if size is not None) * bits <= 8 * self.max_alloc_size_in_bytes


def _is_rank(value: Value) -> bool:
    return value.defining_op is not None and value.defining_op.has_trait(Trait.RANK)


def _element_bits(type: MemRefType) -> int | None:
    """As MLIR's default data layout counts them."""
    element = type.element_type
    if isinstance(element, ScalarType):
        return element.width
    if isinstance(element, ComplexType) and isinstance(part := element.element_type, ScalarType):
        return 8 * _next_power_of_two(part.size_in_bytes) + part.width
    if isinstance(element, VectorType) and element.size_in_bytes and element.sizes:
        return 8 * element.size_in_bytes // element.sizes[-1] * _next_power_of_two(element.sizes[-1])
    return None if type.element_size is None else 8 * type.element_size


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def _may_live_on_stack(op: Operation, buffers: Buffers) -> bool:
    buffer = op.results[0]
    if not buffers.is_tracked(buffer) or buffers.escapes(buffer):
        return False
    if buffers.may_be_freed(buffer) or buffers.is_returned(buffer):
        return False
    has_scope, block = False, op.block
    while block and block not in buffers.tree.cyclic:
        owner = block.owner
        if not has_scope and owner.has_trait(Trait.STACK_SCOPE):
            if not buffers.stays_under(buffer, block.region.blocks[0]):
                return False
            has_scope = True
        if owner is buffers.graph.order.function:
            return has_scope
        if repetition(owner) is not Repetition.ONE_REGION:
            return False
        block = owner.block
    return False
