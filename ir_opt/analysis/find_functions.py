"""Finds the ops that passes work on."""

from __future__ import annotations

from collections.abc import Iterator

from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType, TensorType

_DEFINES_SYMBOLS = Trait.FUNCTION | Trait.SYMBOL_TABLE


def functions(root: Operation) -> Iterator[Operation]:
    """Each function-like op with a body under `root`, or `root` itself.

    An op of an unknown dialect counts as one unless it holds functions, as a module does.
    """
    pending = [root]
    while pending:
        op = pending.pop()
        if op.has_trait(Trait.FUNCTION) or not (op.has_trait(Trait.SYMBOL_TABLE) or _holds_functions(op)):
            if any(region.blocks for region in op.regions):
                yield op
        else:
            pending += reversed(_with_regions(op))


def _with_regions(op: Operation) -> list[Operation]:
    return [inner for region in op.regions for block in region.blocks for inner in block if inner.regions]


def _holds_functions(op: Operation) -> bool:
    return any(inner.prototype.definition.traits & _DEFINES_SYMBOLS for inner in _with_regions(op))


def unbufferized(root: Operation, also_nested: bool = False) -> Diagnostic | None:
    """A warning at the first function or op that computes on tensors. Viewing a buffer as a tensor is fine."""
    for function in functions(root):
        owners = function.walk() if also_nested else [function]
        blocks = [block for owner in owners for region in owner.regions for block in region.blocks]
        ops = {op.prototype: op for block in reversed(blocks) for op in reversed(block.operations)}
        found = [op for op in ops.values() if _computes_tensor(op)]
        if found or any(isinstance(value.type, TensorType) for value in blocks[0].arguments):
            message = (
                f"{describe(function)} works on tensors, which have no memory to count or save; bufferize it first: "
                'mlir-opt --one-shot-bufferize="bufferize-function-boundaries" --buffer-deallocation-pipeline'
            )
            return Diagnostic("warning", message, min(found, key=lambda op: op.offset, default=function).position)
    return None


def _computes_tensor(op: Operation) -> bool:
    if not any(isinstance(result.type, TensorType) for result in op.results) or op.has_trait(Trait.CONSTANT):
        return False
    return not any(isinstance(value.type, MemRefType) for value in op.operands)


def describe(function: Operation) -> str:
    name = function.symbol_name
    return f"'{function.name}'" if name is None else f"@{name}"
