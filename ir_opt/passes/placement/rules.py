"""What hoisting and promotion both ask of an allocation and of the ops around it."""

from __future__ import annotations

import math
from collections.abc import Callable

from ir_opt.analysis.flow.call_graph import recursive_functions
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.data_layout import DataLayout
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Asynchronous, RegionFlow, Repetition
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext

# The most bytes to allocate on a path that did not ask for them.
_HARMLESS_ON_HEAP, _HARMLESS_ON_STACK = 2**30, 2**16


def allocations(function: Operation, wanted: Callable[[Operation, Allocation], bool]) -> list[Operation]:
    return [op for op in function.walk() if (kind := op.interface(Allocation)) and op.results and wanted(op, kind)]


def repetition(op: Operation) -> Repetition | None:
    """How its regions run; None unless they are known to run in the op's own time and scope."""
    flow = op.interface(RegionFlow)
    if flow is None or op.interface(Asynchronous) is not None or op.has_trait(Trait.ISOLATED):
        return None
    return flow.repetition


def is_on_stack(op: Operation) -> bool:
    kind = op.interface(Allocation)
    return kind is not None and kind.on_stack


def may_recurse(function: Operation, context: PassContext) -> bool:
    """Then each byte of its frame counts once for each level."""
    if recursive_functions not in context.cache:
        *_, root = function.ancestors()
        context.cache[recursive_functions] = recursive_functions(root)
    return function in context.cache[recursive_functions]


def is_harmless(allocation: Operation, analyses: FunctionAnalyses, context: PassContext) -> bool:
    """Whether it may run where it would not have. A size that is worked out may be sound only under its guard."""
    type, on_stack = allocation.results[0].type, is_on_stack(allocation)
    if not isinstance(type, MemRefType) or type.shape is None or (on_stack and may_recurse(analyses.function, context)):
        return False
    constants = {value: constant_of(value) for value in allocation.operands}
    if None in type.shape and not allocation.operands:
        return False
    sizes = [size for size in (*type.shape, *map(constants.get, allocation.operands)) if size is not None]
    limit = _HARMLESS_ON_STACK if on_stack else _HARMLESS_ON_HEAP
    element_bytes = DataLayout.at(allocation).element_bytes(type.element_type) or 1
    if min(sizes, default=0) < 0 or math.prod(sizes) * element_bytes > limit:
        return False
    # Sizes of one buffer that exists are as good as constants, on the heap.
    measured = [value for value in allocation.operands if constants[value] is None]
    sources = {_measured_buffer(value) for value in measured}
    return not measured or (
        not on_stack and len(set(measured)) == len(measured) and len(sources - {None}) == 1 == len(sources)
    )


def _measured_buffer(size: Value) -> Value | None:
    """The buffer that a value is a size of: its op does nothing but look at it."""
    op = size.defining_op
    effects = effects_of(op) if op and op.operands and not op.regions else None
    if not op or not effects or effects.accessed or effects.kept or effects.aliased:
        return None
    return op.operands[0] if isinstance(op.operands[0].type, MemRefType) else None
