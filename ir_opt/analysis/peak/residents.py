"""The memory that is there before a function starts, and so is no part of its peak. All memory spaces are summed.

Model: the globals of its module, and its arguments, each counted once in full.
Invariant: a total is None unless every size in it is known.
Not tried: arguments that alias, and which globals the function uses.
"""

from __future__ import annotations

from collections.abc import Iterable

from ir_opt.analysis.peak.sizes import Invocation, parameters
from ir_opt.ir.attributes import TypeAttr
from ir_opt.ir.data_layout import buffer_bytes
from ir_opt.ir.interfaces.evaluation import Array
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import UNKNOWN, MemRefType


def weight_bytes(module: Operation | None) -> int | None:
    """Of its globals, which are loaded whichever function runs. A global is a symbol that has a memref type."""
    ops = (op for region in module.regions for block in region.blocks for op in block) if module else ()
    return _total(
        buffer_bytes(attribute.value, op)
        for op in ops
        if not op.regions and op.symbol_name is not None
        for attribute in op.prototype.attributes.values()
        if isinstance(attribute, TypeAttr) and isinstance(attribute.value, MemRefType)
    )


def argument_bytes(invocation: Invocation) -> int | None:
    """Of the buffers that it is given, taken to be distinct. An argument of unknown type may be one."""
    function = invocation.outline.function
    return _total(
        buffer_bytes(parameter.type, function, given.shape) if isinstance(given, Array) else None
        for parameter, given in zip(parameters(function), invocation.arguments, strict=True)
        if parameter.type is UNKNOWN or isinstance(parameter.type, MemRefType)
    )


def _total(sizes: Iterable[int | None]) -> int | None:
    total = 0
    for size in sizes:
        if size is None:
            return None
        total += size
    return total
