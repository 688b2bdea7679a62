"""How many bytes a buffer takes: what `--normalize-memrefs` and the lowering to LLVM ask the allocator for.

The target is x86-64, but for what a `dlti.dl_spec` or `llvm.data_layout` around the op says of `index`, of
pointers, and of the alignment of integers and floats. The padding that aligns the buffer is not counted.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import StridedLayoutAttr, StringAttr
from ir_opt.ir.term import Term
from ir_opt.ir.types import (
    ComplexType,
    Dimension,
    FloatType,
    IndexType,
    MemRefType,
    ScalarType,
    ShapedType,
    Type,
    VectorType,
)

if TYPE_CHECKING:
    from ir_opt.ir.operation import Operation

# `type = value` or `#dlti.dl_entry<type, value>`, up to the value's first number.
_DLTI_ENTRY = re.compile(r"[<,]\s*(index|[if]\d{1,8}|!llvm\.ptr)(?:<0>)?\s*[=,]\s*(?:dense<\[?\s*)?([1-9]\d{0,8})\b")
_LLVM_ENTRY = re.compile(r'["-](?:p0?|([if]\d{1,8})):([1-9]\d{0,8})\b')
_X86_64 = {"index": 64, "!llvm.ptr": 64, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "i128": 128}


def buffer_bytes(type: Type, at: Operation | None = None, shape: Sequence[Dimension] | None = None) -> int | None:
    """Of a buffer that is allocated `at` an op. `shape` stands in for the type's own, to give its dynamic sizes.

    None if a size or the element type is unknown, or the type is neither a memref nor a tensor.
    """
    if not isinstance(type, ShapedType) or isinstance(type, VectorType):
        return None
    shape = type.shape if shape is None else shape
    element = DataLayout.at(at).element_bytes(type.element_type)
    if shape is None or None in shape or element is None:
        return None
    layout = type.layout if isinstance(type, MemRefType) else None
    return element * _elements_spanned([size or 0 for size in shape], layout)


def _elements_spanned(shape: Sequence[int], layout: Term | None) -> int:
    """A layout that depends on values known only at run time is taken to be as dense as it can be."""
    count = math.prod(shape)
    if count and isinstance(layout, StridedLayoutAttr):
        last = sum((size - 1) * abs(stride or 0) for size, stride in zip(shape, layout.strides, strict=False))
        span = max(layout.offset or 0, 0) + last + 1
        return max(count, span) if None in layout.strides else span
    if count and isinstance(layout, AffineMapAttr):
        bounds = [result.bounds(shape) for result in layout.results]
        extents = [bound[1] + 1 for bound in bounds if bound and bound[1] >= 0]
        return math.prod(extents) if len(extents) == len(bounds) else count
    return count


@dataclass(frozen=True)
class DataLayout:
    bits: dict[str, int]
    """By type: the width of `index` and of a pointer, and the alignment of any other."""

    @staticmethod
    def at(op: Operation | None) -> DataLayout:
        around = op.ancestors() if op else ()
        specs = [
            outer.prototype.attributes.get(name) for outer in around for name in ("llvm.data_layout", "dlti.dl_spec")
        ]
        return _combined(*[spec for spec in reversed(specs) if spec])

    def element_bytes(self, type: Type) -> int | None:
        """From one element of this type to the next."""
        if isinstance(type, ScalarType):
            return self._scalar_bytes(self._width(type), isinstance(type, FloatType))
        if isinstance(type, ComplexType):
            part = self.element_bytes(type.element_type)
            return part and 2 * part
        if isinstance(type, VectorType) and isinstance(type.element_type, ScalarType) and not any(type.scalable):
            # An array of LLVM vectors. The lanes of each are packed, and it is aligned to its own size.
            *rows, lanes = type.sizes or (1,)
            return math.prod(rows) * _next_power_of_two(_whole_bytes(lanes * self._width(type.element_type)))
        return self._descriptor_bytes(type.rank) if isinstance(type, MemRefType) else None

    def element_alignment(self, type: Type) -> int:
        """Enough for a load or a store of this type, whose size is known."""
        if isinstance(type, VectorType):
            type = VectorType(type.sizes[-1:], type.element_type, type.scalable[-1:])
        size = self.element_bytes(type) or 1
        return size & -size

    def nominal_bits(self, type: Type) -> int | None:
        """The size that MLIR's own passes hold against their limits. It is not what they allocate."""
        if isinstance(type, ScalarType):
            return self._width(type)
        if isinstance(type, ComplexType) and isinstance(part := type.element_type, ScalarType):
            return 8 * _next_power_of_two(_whole_bytes(part.width)) + part.width
        if isinstance(type, VectorType) and isinstance(lane := type.element_type, ScalarType) and type.element_count:
            *rows, lanes = type.sizes or (1,)
            return 8 * math.prod(rows) * _next_power_of_two(lanes) * _whole_bytes(self._width(lane))
        size = self.element_bytes(type)
        return size and 8 * size

    def _width(self, type: ScalarType) -> int:
        return self.bits["index"] if isinstance(type, IndexType) else type.width

    def _scalar_bytes(self, width: int, is_float: bool = False) -> int:
        size = _whole_bytes(width)
        if is_float:
            return _aligned(size, _whole_bytes(self.bits.get(f"f{width}", 0)) or _next_power_of_two(size))
        return _aligned(size, self._integer_alignment(width))

    def _integer_alignment(self, width: int) -> int:
        """That of the narrowest listed integer that can hold it, or else of the widest."""
        listed = self._integer_widths
        return _whole_bytes(self.bits[f"i{next((n for n in listed if n >= width), listed[-1])}"])

    @functools.cached_property
    def _integer_widths(self) -> list[int]:
        return sorted(int(name[1:]) for name in self.bits if re.fullmatch(r"i[1-9]\d*", name))

    def _descriptor_bytes(self, rank: int | None) -> int:
        """Two pointers, an offset, sizes and strides; or a rank and a pointer."""
        pointer, index = _whole_bytes(self.bits["!llvm.ptr"]), self._scalar_bytes(self.bits["index"])
        size = index + pointer if rank is None else 2 * pointer + (1 + 2 * rank) * index
        return _aligned(size, max(pointer, self._integer_alignment(self.bits["index"])))


@functools.lru_cache(maxsize=64)
def _combined(*specs: Term) -> DataLayout:
    """An inner entry overrides an outer one."""
    bits = dict(_X86_64)
    for spec in specs:
        entries = (_LLVM_ENTRY if isinstance(spec, StringAttr) else _DLTI_ENTRY).findall(str(spec))
        bits.update((name or "!llvm.ptr", int(value)) for name, value in entries)
    return DataLayout(bits)


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def _whole_bytes(bits: int) -> int:
    return -(-bits // 8)


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment
