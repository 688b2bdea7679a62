"""What hoisting, promotion and the arena ask of an allocation and of the ops around it."""

from __future__ import annotations

import math
from collections.abc import Callable

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.flow.call_graph import CallGraph
from ir_opt.analysis.predicates import is_on_stack, padding_of
from ir_opt.ir.affine import AffineAttr
from ir_opt.ir.data_layout import buffer_bytes
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, Asynchronous, RegionFlow, Repetition
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.interfaces.structure import Measures
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import INDEX, MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext

# The most bytes to allocate on a path that did not ask for them, and the most to add to one function's frame.
_HARMLESS_ON_HEAP, MOST_HOISTED_ON_STACK = 2**30, 2**18


def allocations(function: Operation, wanted: Callable[[Operation, Allocation], bool]) -> list[Operation]:
    return [op for op in function.walk() if (kind := op.interface(Allocation)) and op.results and wanted(op, kind)]


def repetition(op: Operation) -> Repetition | None:
    """How its regions run; None unless they are known to run in the op's own time and scope."""
    flow = op.interface(RegionFlow)
    if flow is None or op.interface(Asynchronous) is not None or op.has_trait(Trait.ISOLATED):
        return None
    return flow.repetition


def concurrent_op_around(op: Operation, function: Operation) -> Operation | None:
    """The innermost one whose regions are not known to run one after another, in the function's own time."""
    while (parent := op.parent) and parent is not function:
        if repetition(parent) in (None, Repetition.PARALLEL):
            return parent
        op = parent
    return None


def may_recurse(function: Operation, context: PassContext) -> bool:
    """Then each byte of its frame counts once for each level."""
    if CallGraph not in context.cache:
        *_, root = function.ancestors()
        context.cache[CallGraph] = CallGraph(functions(root), context.analyses.of(function).calls.callee)
    return function in context.cache[CallGraph].recursive


def padded_bytes(allocation: Operation) -> int:
    """With 1 for each size that no constant gives."""
    type = allocation.results[0].type
    constants = (constant_of(value) for value in allocation.operands)
    sizes = [1 if size is None else size for size in type.shape or ()] if isinstance(type, MemRefType) else None
    factor = math.prod(size for size in constants if size is not None)
    return (buffer_bytes(type, allocation, sizes) or 0) * factor + padding_of(allocation)


def is_harmless(allocation: Operation) -> bool:
    """Whether it may run where it would not have. A size that is worked out may be sound only under its guard."""
    type = allocation.results[0].type
    if not isinstance(type, MemRefType) or type.shape is None or (None in type.shape and not allocation.operands):
        return False
    if any((constant_of(value) or 0) < 0 for value in allocation.operands):
        return False
    measures = [value.defining_op for value in allocation.operands if constant_of(value) is None]
    if not measures:
        return padded_bytes(allocation) <= _HARMLESS_ON_HEAP
    # A few times the size of a buffer that exists is as good as a constant, on the heap.
    known = [op for op in measures if op and (op.implements(Measures) or op.has_trait(Trait.RANK))]
    dimensions = {constant_of(op.operands[-1]) for op in known}
    is_one_buffer = len(known) == len(measures) == len(dimensions) and len({op.operands[0] for op in known}) == 1
    is_each_once = is_one_buffer and (len(known) == 1 or None not in dimensions)
    return is_each_once and not is_on_stack(allocation) and padded_bytes(allocation) <= 2**14


def gives_affine_operands(buffer: Value, graph: AliasGraph) -> bool:
    """Below the top level, the size of a heap buffer is an affine symbol. That of a stack buffer or select is not."""
    top_level, measures = graph.order.function, [user for user in graph.users(buffer) if user.implements(Measures)]
    values = [op.result for op in measures if (source := op.operands[0].block) and source.owner is not top_level]
    seen = set(values)
    for user in (user for value in values for user in value.users):  # A size may size a buffer that is measured.
        if user.is_opaque or any(isinstance(attribute, AffineAttr) for attribute in user.attributes.values()):
            return True
        values += [r for r in user.results if (r.type == INDEX or isinstance(r.type, MemRefType)) and r not in seen]
        seen.update(user.results)
    return False
