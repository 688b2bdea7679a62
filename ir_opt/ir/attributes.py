"""The builtin attributes that something inspects. Any other is a plain `Attribute` that holds its text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Generic, TypeVar

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.floats import float_text, float_value
from ir_opt.ir.guards import expect, expect_each
from ir_opt.ir.term import Part, Term, castable, separated
from ir_opt.ir.types import (
    I1,
    I64,
    Dimension,
    FloatType,
    IndexType,
    IntegerType,
    ScalarType,
    Type,
    without_default_type,
)

T = TypeVar("T")

DYNAMIC = -(2**63)
"""In a list of static sizes or offsets, marks an entry that an operand gives."""

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r"[^ !#-\[\]-~]")


class Attribute(Term):
    grammar_rule = "attribute"


@castable
class UnitAttr(Attribute):
    @staticmethod
    def get() -> UnitAttr:
        return UNIT


UNIT = UnitAttr("unit")


@castable
class IntegerAttr(Attribute):
    def __init__(self, value: int, type: ScalarType = I64) -> None:
        signedness = type.signedness if isinstance(type, IntegerType) else "s"
        half = 1 << type.width >> 1
        lowest, limit = 0 if signedness == "u" else -half, half if signedness == "s" else 2 * half
        if value and not lowest <= value < limit:
            raise MLIRError("integer constant out of range for attribute")
        if type.width == 1 and type == I1:
            value = abs(value)
            super().__init__("true" if value else "false")
        else:
            value -= 2 * half if value >= half and not signedness else 0
            super().__init__(str(value) if value.bit_length() < 10_000 else hex(value), " : ", type)
        self.value = value
        self.type = type

    @staticmethod
    def get(type: ScalarType, value: int) -> IntegerAttr:
        expect(type, IntegerType, IndexType)
        expect(value, int)
        return IntegerAttr(int(value), type)

    def __int__(self) -> int:
        return self.value


@castable
class FloatAttr(Attribute):
    def __init__(self, literal: str, type: FloatType) -> None:
        if literal.startswith("0x") and int(literal, 16) >> type.width:
            raise MLIRError("hexadecimal float constant out of range for type")
        super().__init__(float_text(literal, str(type)), " : ", type)
        self.value = float_value(literal, str(type))
        self.type = type

    @staticmethod
    def get(type: FloatType, value: float) -> FloatAttr:
        expect(type, FloatType)
        expect(value, float, int)
        if not math.isfinite(value):
            raise MLIRError("write an infinity or a NaN by its bits, as Attribute.parse('0x7F800000 : f32')")
        return FloatAttr(f"{value:.17e}", type)

    def __float__(self) -> float:
        if self.value is None:
            raise MLIRError(f"a value of type '{self.type}' is kept as text, and has no Python float")
        return self.value


@castable
class StringAttr(Attribute):
    """Bytes that are not UTF-8 are held as surrogates, as `os.fsdecode` does."""

    def __init__(self, value: str, type: Type | None = None) -> None:
        super().__init__(quoted(value), *((" : ", type) if type else ()))
        self.value = value
        self.type = type

    @staticmethod
    def get(value: str) -> StringAttr:
        expect(value, str)
        return StringAttr(value)


def quoted(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        if match[0] == "\\":
            return "\\\\"
        return "".join(f"\\{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    return f'"{_NEEDS_ESCAPE.sub(escaped, text)}"'


def name_text(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


@castable
class SymbolRefAttr(Attribute):
    def __init__(self, *path: str) -> None:
        super().__init__("::".join(f"@{name_text(name)}" for name in path))
        self.path = path

    @staticmethod
    def get(symbols: Sequence[str]) -> SymbolRefAttr:
        expect_each(symbols, str)
        if not symbols:
            raise MLIRError("expected at least one symbol")
        return SymbolRefAttr(*symbols)


@castable
class TypeAttr(Attribute):
    def __init__(self, value: Type) -> None:
        super().__init__(value)
        self.value = value

    @staticmethod
    def get(value: Type) -> TypeAttr:
        expect(value, Type)
        return TypeAttr(value)


class MissingItem(MLIRError, IndexError):
    """Also an `IndexError`, as in `mlir.ir`."""


class _ListAttr(Attribute, Generic[T]):
    items: tuple[T, ...]

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> T:
        expect(index, int)
        if not -len(self) <= index < len(self):
            raise MissingItem(f"an array of {len(self)} has no item {index}")
        return self.items[index]

    def __bool__(self) -> bool:
        """Also when it is empty, so that `if attribute:` always asks whether there is one."""
        return True


@castable
class ArrayAttr(_ListAttr[Attribute]):
    def __init__(self, items: Iterable[Attribute]) -> None:
        self.items = tuple(items)
        super().__init__("[", *separated(map(without_default_type, self.items)), "]")

    @staticmethod
    def get(items: Sequence[Attribute]) -> ArrayAttr:
        expect_each(items, Attribute)
        return ArrayAttr(items)


class DictionaryAttr(Attribute):
    def __init__(self, entries: Mapping[str, Attribute]) -> None:
        parts: list[Part] = []
        for name in sorted(entries):
            parts += (", ", name_text(name))
            if entries[name].parts != UNIT.parts:
                parts += (" = ", entries[name])
        super().__init__("{", *parts[1:], "}")
        self.entries = entries


class IntegerArrayAttr(_ListAttr[int]):
    """`array<i64: 1, 2>`"""

    def __init__(self, values: Iterable[int], type: Type = I64) -> None:
        self.values = self.items = tuple(values)
        super().__init__("array<", type, f": {', '.join(map(str, self.values))}>" if self.values else ">")

    @cached_property
    def segments(self) -> list[range]:
        """The values as the sizes of consecutive runs."""
        return [range(end - size, end) for size, end in zip(self.values, accumulate(self.values), strict=True)]


class ElementsAttr(Attribute):
    """`dense<...> : type` and its kin. The literal is never decoded."""

    def __init__(self, literal: Term, type: Type) -> None:
        super().__init__(literal, " : ", type)
        self.literal = literal
        self.type = type


class TypeFirstElementsAttr(Attribute):
    """`dense<type : [...]>`, which MLIR after 22 writes for elements of a dialect's type."""

    def __init__(self, type: Type, elements: Attribute) -> None:
        super().__init__("dense<", type, " : ", _with_types(elements), ">")
        self.type = type


def _with_types(elements: Attribute) -> Attribute:
    """Unlike an array, it never leaves out an element's type."""
    if isinstance(elements, ArrayAttr) and not elements.alias:
        return Attribute("[", *separated(map(_with_types, elements)), "]")
    return elements


class StridedLayoutAttr(Attribute):
    def __init__(self, strides: Sequence[Dimension], offset: Dimension) -> None:
        tail = "" if offset == 0 else f", offset: {offset}"
        super().__init__(f"strided<{list(strides)}{tail}>".replace("None", "?"))
        self.strides = tuple(strides)
        self.offset = offset


def type_of(attribute: Attribute) -> Type | None:
    """The type after an attribute's colon."""
    if isinstance(attribute, IntegerAttr | TypeFirstElementsAttr):
        return attribute.type
    match attribute.parts:
        case (*_, " : ", Type() as type):
            return type
    return None
