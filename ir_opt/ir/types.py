"""The builtin types. A dialect's type is a plain `Type` that holds its text."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from types import NoneType
from typing import ClassVar, Self

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_each
from ir_opt.ir.term import Part, Term, castable, separated

Dimension = int | None
"""None is a dynamic size, `?`."""


class Type(Term):
    grammar_rule = "type"
    may_refer_to_memory = True
    """Whether a value of this type can lead to a buffer: a memref, tensor, pointer or token."""

    @property
    def size_in_bytes(self) -> int | None:
        """What it takes in memory under the default data layout. None if the type alone does not tell."""
        from ir_opt.ir.data_layout import DataLayout, buffer_bytes

        if isinstance(self, MemRefType | TensorType):
            return buffer_bytes(self)
        return DataLayout.at(None).element_bytes(self)


class ScalarType(Type):
    may_refer_to_memory = False

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.width = width


@castable
class IntegerType(ScalarType):
    def __init__(self, width: int, signedness: str = "") -> None:
        super().__init__(f"{signedness}i{width}", width)
        self.signedness = signedness

    @staticmethod
    def get_signless(width: int) -> IntegerType:
        expect(width, int)
        if width < 0:
            raise MLIRError(f"expected a number of bits, but got {width}")
        return IntegerType.parse(f"i{width:d}")  # The parser knows the widest.


@castable
class IndexType(ScalarType):
    def __init__(self) -> None:
        super().__init__("index", 64)

    @staticmethod
    def get() -> IndexType:
        return INDEX


@castable
class FloatType(ScalarType):
    def __init__(self, name: str) -> None:
        super().__init__(name, 19 if name == "tf32" else int(re.findall(r"\d+", name)[0]))


class _UsualFloatType(FloatType):
    spelling: ClassVar[str]

    @classmethod
    def get(cls) -> Self:
        return cls(cls.spelling)


class BF16Type(_UsualFloatType):
    spelling = "bf16"


class F16Type(_UsualFloatType):
    spelling = "f16"


class F32Type(_UsualFloatType):
    spelling = "f32"


class F64Type(_UsualFloatType):
    spelling = "f64"


class ComplexType(Type):
    may_refer_to_memory = False

    def __init__(self, element_type: Type) -> None:
        super().__init__("complex<", element_type, ">")
        self.element_type = element_type


@castable
class FunctionType(Type):
    may_refer_to_memory = False

    def __init__(self, inputs: Sequence[Type], results: Sequence[Type]) -> None:
        super().__init__("(", *separated(inputs), ") -> ", *result_list(results))
        self.inputs = tuple(inputs)
        self.results = tuple(results)

    @staticmethod
    def get(inputs: Sequence[Type], results: Sequence[Type]) -> FunctionType:
        expect_each(inputs, Type)
        expect_each(results, Type)
        return FunctionType(inputs, results)


def result_list(types: Sequence[Type]) -> list[Part]:
    """What follows an arrow: a lone type needs no parentheses."""
    if len(types) == 1 and not isinstance(types[0], FunctionType):
        return [types[0]]
    return ["(", *separated(types), ")"]


class ShapedType(Type):
    """`shape` is None for an unranked type."""

    def __init__(self, head: str, shape: Sequence[Dimension] | None, element_type: Type, *extras: Part | None) -> None:
        written = [extra for extra in extras if extra is not None]
        super().__init__(head, *separated([element_type, *written]), ">")
        self.shape = None if shape is None else tuple(shape)
        self.element_type = element_type

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def element_count(self) -> int | None:
        if self.shape is None or None in self.shape:
            return None
        return math.prod(size or 0 for size in self.shape)


def element_of(type: Type) -> Type:
    """A type that has no elements stands for itself."""
    return type.element_type if isinstance(type, ShapedType) else type


def _dimensions(shape: Sequence[Dimension] | None) -> str:
    return "*x" if shape is None else "".join("?x" if size is None else f"{size}x" for size in shape)


class VectorType(ShapedType):
    def __init__(self, sizes: Sequence[int], element_type: Type, scalable: Sequence[bool]) -> None:
        pairs = list(zip(sizes, scalable, strict=True))
        written = "".join(f"[{size}]x" if scales else f"{size}x" for size, scales in pairs)
        super().__init__(f"vector<{written}", [None if scales else n for n, scales in pairs], element_type)
        self.sizes = tuple(sizes)
        self.scalable = tuple(scalable)
        self.may_refer_to_memory = element_type.may_refer_to_memory


class TensorType(ShapedType):
    def __init__(self, shape: Sequence[Dimension] | None, element_type: Type, encoding: Term | None = None) -> None:
        super().__init__(f"tensor<{_dimensions(shape)}", shape, element_type, encoding)
        self.encoding = encoding


@castable
class MemRefType(ShapedType):
    """`layout` is None for the identity, and `memory_space` for the default space."""

    def __init__(
        self,
        shape: Sequence[Dimension] | None,
        element_type: Type,
        layout: Term | None = None,
        memory_space: Term | None = None,
    ) -> None:
        space = memory_space and without_default_type(memory_space)
        super().__init__(f"memref<{_dimensions(shape)}", shape, element_type, layout, space)
        self.layout = layout
        self.memory_space = memory_space

    @staticmethod
    def get(
        shape: Sequence[Dimension], element_type: Type, layout: Term | None = None, memory_space: Term | None = None
    ) -> MemRefType:
        expect_each(shape, int, NoneType)
        if any(size is not None and size < 0 for size in shape):
            raise MLIRError(f"expected sizes from 0, or None for a dynamic one, but got {shape}")
        expect(element_type, Type)
        expect_each((layout, memory_space), Term, NoneType)
        # The parser knows which sizes, elements and layouts are valid, and which are the default.
        return MemRefType.parse(str(MemRefType(shape, element_type, layout, memory_space)))


def without_default_type(term: Term) -> Part:
    """In arrays and memory spaces, `1 : i64` is written `1`, and `1.0 : f64` is `1.0`."""
    match term.parts:
        case (str(number), " : ", ScalarType(parts=("i64",) | ("f64",))) if not term.alias:
            return number if re.match(r"-?\d(?!x)", number) else term
    return term


INDEX = IndexType()
I1, I32, I64 = IntegerType(1), IntegerType(32), IntegerType(64)
F64 = F64Type.get()
USUAL_FLOATS = BF16Type.get(), F16Type.get(), F32Type.get(), F64
UNKNOWN = Type("<unknown type>")
"""The type of a value that an opaque op defines, until an op that we can read states it."""


def may_be_equal(a: Type, b: Type) -> bool:
    """False only if the types certainly differ.

    A dialect's type, or an affine layout, has spellings that only MLIR knows to be the same.
    """
    return a == b or a is UNKNOWN or b is UNKNOWN or _outline(a) == _outline(b)


def _outline(term: Term) -> str:
    head = term.parts[0]
    if isinstance(head, str) and head.startswith(("!", "#", "affine_map")):
        return ".".join(re.findall(r"[!#]?\w+", head[:200])[: 1 if head[0] == "a" else 2])  # `!a<b>` is `!a.b`.
    return "".join([part if isinstance(part, str) else _outline(part) for part in term.parts])
