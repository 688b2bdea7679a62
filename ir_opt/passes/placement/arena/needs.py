"""The room that one buffer needs in an arena, or why it can have none, whatever becomes of the others."""

from __future__ import annotations

from typing import NamedTuple

from ir_opt.analysis.arena.bounds import Bounds
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.predicates import padding_of
from ir_opt.ir.data_layout import DataLayout, buffer_bytes
from ir_opt.ir.interfaces import Allocation, MayShareSource, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.frees.families import Obstacle
from ir_opt.passes.placement.rules import concurrent_op_around
from ir_opt.rewrite.maker import HEAP, can_copy

# A buffer that asks for no alignment gets this from malloc, and code may rely on it.
_HEAP_ALIGNMENT = 16
_LARGEST = 2**48


class Need(NamedTuple):
    size: int
    alignment: int


def needs(analyses: FunctionAnalyses) -> dict[Value, Need | Obstacle]:
    """For each buffer that the function allocates, other than on the stack."""
    graph, bounds = analyses.aliases, Bounds(analyses.function, analyses.edges)
    return {
        op.results[0]: _need(op, kind, analyses, bounds)
        for op in graph.allocating_ops
        if (kind := op.interface(Allocation)) and not kind.on_stack and op.results and op.results[0] in graph.fresh
    }


def _need(op: Operation, kind: Allocation, analyses: FunctionAnalyses, bounds: Bounds) -> Need | Obstacle:
    buffer = op.results[0]
    type, is_clone = buffer.type, op.implements(MayShareSource)
    if kind.free != HEAP.free or op.is_opaque or len(op.results) > 1 or not isinstance(type, MemRefType):
        return Obstacle("it does not come from the heap's own allocator")
    if not (is_clone or (kind.stack and holds(kind.uninitialized, op))):
        return Obstacle("the op that allocates it does more than that")
    if escape := analyses.aliases.escaping.get(buffer):
        return Obstacle("it escapes", escape.op)
    if around := concurrent_op_around(op, analyses.function):
        return Obstacle("it is allocated in a region that may run beside other work", around)
    if analyses.fences.is_shared(buffer):
        return Obstacle("other threads may use it")
    if type.shape is None or (type.layout is not None and not (is_clone and can_copy(type))):
        return Obstacle("a view cannot have its layout")
    if (shape := bounds.largest_shape(buffer)) is None:
        return Obstacle("its size has no bound")
    if (size := buffer_bytes(dense(type), op, shape)) is None or size > _LARGEST:
        return Obstacle("the size of its elements is not known" if size is None else "it is too large")
    natural = DataLayout.at(op).element_alignment(type.element_type)
    # An empty buffer takes a byte, so that its address is its own.
    return Need(max(size, 1), max(_HEAP_ALIGNMENT, natural, padding_of(op)))


def dense(type: MemRefType) -> MemRefType:
    return MemRefType(type.shape, type.element_type, None, type.memory_space)


def maker_of(buffer: Value) -> Operation:
    assert buffer.defining_op
    return buffer.defining_op
