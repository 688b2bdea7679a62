"""The strides of a memref type, as far as the type tells them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ir_opt.ir.attributes import StridedLayoutAttr
from ir_opt.ir.types import Dimension, MemRefType
from ir_opt.ir.values import Value


def layout_of(type: MemRefType) -> list[Dimension] | None:
    """The offset and then the strides, unless only a map or a dialect tells them."""
    if isinstance(type.layout, StridedLayoutAttr):
        return [type.layout.offset, *type.layout.strides]
    if type.layout or type.shape is None or 0 in type.shape:
        return None
    strides: list[Dimension] = [1]
    for size in reversed(type.shape):
        strides.append(product([strides[-1], size]))
    return [0, *reversed(strides[:-1])]


def static_shape(buffer: Value) -> Sequence[Dimension]:
    return (buffer.type.shape if isinstance(buffer.type, MemRefType) else None) or ()


def product(factors: Sequence[Dimension]) -> Dimension:
    return 0 if 0 in factors else None if None in factors else math.prod(filter(None, factors))
