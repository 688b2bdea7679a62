"""What each rule of `statement.lark` builds."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ir_opt.ir import attributes, types
from ir_opt.ir.affine import AffineExpr, AffineMapAttr, IntegerSetAttr, affine_atom
from ir_opt.ir.attributes import Attribute, DictionaryAttr, ElementsAttr, IntegerAttr, StringAttr
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.floats import float_text
from ir_opt.ir.locations import Location, LocationAttr
from ir_opt.ir.term import Part, Term, separated
from ir_opt.ir.types import Dimension, FloatType, IntegerType, MemRefType, ScalarType, ShapedType, Type
from ir_opt.syntax.lexical import TRIVIA, pattern
from ir_opt.syntax.resources import KEYWORD, with_keys
from ir_opt.syntax.shapes import Argument
from ir_opt.syntax.tables import Token, unchanged

_NONE = Type("none")
_NONE.may_refer_to_memory = False
_NAMED_TYPES = {
    str(type): type for type in (types.INDEX, types.I1, types.I32, types.I64, *types.USUAL_FLOATS, _NONE, Type("token"))
}
_MAX_INTEGER_WIDTH = 2**24 - 1
_MAX_DIGITS = 3500  # Even in hexadecimal, Python will then print it.
_SHORT_LITERAL = 4096
_FLOAT = r"-?(?<!\w)\d+\.\d*(?:[eE][-+]?\d+)?"
_SIZE = pattern(r"\[\d+\]|\d+|[?*]")
_MAX_AFFINE_LENGTH = 10_000

Variables = tuple[Sequence[str], Sequence[str]]


class FaultAtNextToken(MLIRError):
    """mlir-opt reports it after the attribute, and so do we, for `--verify-diagnostics`."""


def integer(literal: str) -> int:
    if len(literal) > _MAX_DIGITS:
        raise MLIRError(f"an integer has at most {_MAX_DIGITS} digits")
    try:
        return int(literal, 16 if "x" in literal else 10)
    except ValueError:
        raise MLIRError("expected integer literal") from None


def elements_attribute(literal: Term, type: Type) -> ElementsAttr:
    """Short lists of floats are printed as mlir-opt prints them; anything longer stays untouched."""
    if not isinstance(type, ShapedType) and not str(type).startswith("!"):
        raise MLIRError("elements literal must be a shaped type")
    is_short = literal.length < _SHORT_LITERAL and re.fullmatch(r'dense<[^"]+>', str(literal))
    if is_short and isinstance(type, ShapedType):
        _check_elements(str(literal).removeprefix("dense<")[:-1], type)
        if isinstance(element := type.element_type, ScalarType):
            text = str(literal).replace(" ", "").replace(",", ", ")
            literal = Term(re.sub(_FLOAT, lambda number: float_text(number[0], str(element)), text))
    return ElementsAttr(literal, type)


def _check_elements(text: str, type: ShapedType) -> None:
    if isinstance(type.element_type, IntegerType) and "." in text:
        raise MLIRError("expected integer elements, but parsed floating-point")
    if isinstance(type.element_type, FloatType) and re.search(r"(?:^|[\[, ])-?\d++(?![.x])", text):
        raise MLIRError("unexpected decimal integer literal for a floating point value")
    if type.element_count is None and not isinstance(type, types.VectorType):
        raise MLIRError("elements literal type must have static shape")
    if text[0] == "[" and type.element_count:
        written = re.sub(r"\([^()]*\)|[\w.+-]+", "0", text.replace(" ", ""))
        if type.element_count >= len(text) or written != _list_of_zeros(type.shape or ()):
            raise MLIRError(f"inferred shape of elements literal does not match type ({list(type.shape or ())})")


def _list_of_zeros(shape: Sequence[Dimension]) -> str:
    text = "0"
    for size in reversed(shape):
        text = f"[{','.join([text] * (size or 0))}]"[:_SHORT_LITERAL]
    return text


def renamed(expression: AffineExpr, rename: Callable[[str], str]) -> AffineExpr:
    """While an expression is parsed, each variable stands in braces. This gives them their d0 or s0."""
    postfix = [rename(item[1:-1]) if isinstance(item, str) and item[0] == "{" else item for item in expression.postfix]
    return AffineExpr(re.sub(r"\{(.*?)\}", lambda m: rename(m[1]), expression.text), tuple(postfix))


def _renamer(variables: Variables) -> Callable[[str], str]:
    names = {name: f"{kind}{n}" for kind, listed in zip("ds", variables, strict=True) for n, name in enumerate(listed)}
    if len(names) != sum(map(len, variables)):
        raise MLIRError("redefinition of identifier")

    def rename(name: str) -> str:
        if name not in names:
            raise MLIRError(f"use of undeclared identifier '{name}'")
        return names[name]

    return rename


def _without_gaps(token: str) -> str:
    return "".join((TRIVIA.sub("", token) if "/" in token else token).split())


def _sizes(dimensions: str | None) -> list[str]:
    return _SIZE.findall(_without_gaps(dimensions or ""))


@lru_cache(16)
def _shape(dimensions: str | None) -> Sequence[Dimension] | None:
    sizes = _sizes(dimensions)
    if sizes == ["*"]:
        return None
    if any(size[0] in "[*" or len(size) > 19 for size in sizes):
        raise MLIRError("invalid dimension")
    return [None if size == "?" else int(size) for size in sizes]


def _items(self: object, *items: Any) -> tuple[Any, ...]:
    return items


class Actions:
    """`rules.py` has put a token's meaning in its `value`: a string's text, a name's hole, a term."""

    results = generic_head = generic_tail = type_list = strides = expressions = constraints = names = _items
    subscripts = unchanged = staticmethod(unchanged)

    def resolved(self, token: Token) -> Any:
        return token.value

    # Ops and blocks

    def result(self, name: Token, count: Token | None) -> tuple[int, int]:
        if "#" in name or (count and not integer(count)):
            raise MLIRError("expected a result name, and a count of at least 1")
        return name.value, integer(count) if count else 1

    def values(self, *names: Token) -> list[int]:
        return [name.value for name in names]

    successors = values

    def label(self, name: Token, *arguments: Argument) -> tuple[Argument, ...]:
        return arguments

    def argument(self, name: Token, type: Type, location: Location | None) -> Argument:
        return Argument(name.value, type, location)

    # Types

    def function_type(self, inputs: Sequence[Type], results: Type | Sequence[Type]) -> Type:
        return types.FunctionType(inputs, [results] if isinstance(results, Type) else results)

    def scalar_type(self, name: str) -> Type:
        if name in _NAMED_TYPES:
            return _NAMED_TYPES[name]
        if name[0] in "tf":
            return FloatType(str(name))
        signedness, _, width = name.partition("i")
        if integer(width) > _MAX_INTEGER_WIDTH:
            raise MLIRError(f"integer bitwidth is limited to {_MAX_INTEGER_WIDTH} bits")
        return IntegerType(int(width), signedness)

    def memref_type(self, dimensions: Token | None, element: Type, *extras: Attribute) -> Type:
        shape = _shape(dimensions)
        if not isinstance(element, (ScalarType, types.ComplexType, types.VectorType, MemRefType)) and (
            not str(element).startswith("!")
        ):
            raise MLIRError("invalid memref element type")
        layout = space = None
        if len(extras) == 2 or (extras and isinstance(extras[0], (attributes.StridedLayoutAttr, AffineMapAttr))):
            layout, extras = extras[0], extras[1:]
        if len(extras) > 1:
            raise MLIRError("multiple memory spaces specified in memref type")
        if extras and not (isinstance(extras[0], IntegerAttr) and extras[0].value == 0):
            space = extras[0]
        rank = None if shape is None else len(shape)
        if isinstance(layout, attributes.StridedLayoutAttr) and len(layout.strides) != rank:
            raise MLIRError("expected the number of strides to match the rank")
        if isinstance(layout, AffineMapAttr) and layout.dimension_count != rank:
            raise MLIRError(f"memref layout mismatch between rank and affine map: {rank} != {layout.dimension_count}")
        if isinstance(layout, AffineMapAttr) and layout.is_identity and not layout.symbol_count:
            layout = None
        return MemRefType(shape, element, layout, space)

    def tensor_type(self, dimensions: Token | None, element: Type, encoding: Attribute | None) -> Type:
        return types.TensorType(_shape(dimensions), element, encoding)

    def vector_type(self, dimensions: Token | None, element: Type) -> Type:
        sizes = _sizes(dimensions)
        if "?" in sizes or "*" in sizes:
            raise MLIRError("vector types must have constant sizes")
        return types.VectorType([integer(size.strip("[]")) for size in sizes], element, [s[0] == "[" for s in sizes])

    def complex_type(self, element: Type) -> Type:
        return types.ComplexType(element)

    def tuple_type(self, *members: Type) -> Type:
        return Type("tuple<", *separated(members), ">")

    # Attributes

    def number(self, minus: Token | None, digits: Token) -> str:
        return f"{minus or ''}{digits}"

    def typed_number(self, literal: str, type: Type | None) -> Attribute:
        type = type or (types.F64 if "." in literal else types.I64)
        if isinstance(type, FloatType):
            if "." not in literal and not literal.startswith("0x"):
                raise MLIRError("unexpected decimal integer literal for a floating point value")
            return attributes.FloatAttr(literal, type)
        if "." in literal:
            raise FaultAtNextToken("floating point value not valid for specified type")
        if not isinstance(type, ScalarType):
            raise MLIRError("integer literal not valid for specified type")
        return IntegerAttr(integer(literal), type)

    def boolean(self, word: Token) -> Attribute:
        return IntegerAttr(word == "true", types.I1)

    def string(self, text: Token, type: Type | None) -> Attribute:
        return StringAttr(text.value, type)

    def unit(self) -> Attribute:
        return attributes.UNIT

    def symbol_reference(self, *names: Token) -> Attribute:
        return attributes.SymbolRefAttr(*(name.value for name in names))

    def array(self, *items: Attribute) -> Attribute:
        return attributes.ArrayAttr(items)

    def dense_array(self, type: Type, *items: str) -> Attribute:
        if isinstance(type, IntegerType) and type.width > 1:
            return attributes.IntegerArrayAttr(map(integer, items), type)
        return Attribute("array<", type, f": {', '.join(items)}>" if items else ">")

    def elements(self, kind: Token, body: Token) -> Term:
        if kind == KEYWORD:
            return Term(*with_keys([f"{KEYWORD}{body.value}"], kind.value))
        return Term(str(kind), body.value)

    def typed_elements(self, literal: Term, type: Type) -> Attribute:
        return elements_attribute(literal, type)

    def type_first_elements(self, keyword: Token, type: Type, elements: Attribute) -> Attribute:
        return attributes.TypeFirstElementsAttr(type, elements)

    def extent(self, literal: str | None = None) -> Dimension:
        return None if literal is None else integer(literal)

    def strided_layout(self, strides: Sequence[Dimension], offset: Dimension = 0) -> Attribute:
        return attributes.StridedLayoutAttr(strides, offset)

    def distinct(self, identity: Token, referenced: Attribute | None) -> Attribute:
        return Attribute(f"distinct[{identity}]<", "" if referenced is None else referenced, ">")

    def dialect_attribute(self, token: Token, type: Type | None) -> Any:
        return Attribute(*token.value.parts, " : ", type) if type else token.value

    def location_attribute(self, location: Location) -> Attribute:
        return LocationAttr(location)

    def type_attribute(self, type: Type) -> Attribute:
        return attributes.TypeAttr(type)

    def entry(self, name: Token, value: Attribute | None) -> tuple[str, Attribute]:
        if not name.value:
            raise MLIRError("expected valid attribute name")
        return name.value, attributes.UNIT if value is None else value

    def dictionary(self, *entries: tuple[str, Attribute]) -> Attribute:
        found: dict[str, Attribute] = {}
        for name, value in entries:
            if name in found:
                raise MLIRError(f"duplicate key '{name}' in dictionary attribute")
            found[name] = value
        return DictionaryAttr(found)

    # Affine expressions

    def variables(self, dimensions: Sequence[str], symbols: Sequence[str] = ()) -> Variables:
        return dimensions, symbols

    def affine_map(self, variables: Variables, results: Sequence[AffineExpr]) -> Attribute:
        rename = _renamer(variables)
        return AffineMapAttr(len(variables[0]), len(variables[1]), [renamed(e, rename) for e in results])

    def affine_set(self, variables: Variables, constraints: Sequence[AffineExpr]) -> Attribute:
        rename = _renamer(variables)
        return IntegerSetAttr(len(variables[0]), len(variables[1]), [renamed(c, rename).text for c in constraints])

    def binary(self, left: AffineExpr, operator: Token, right: AffineExpr) -> AffineExpr:
        symbol = _without_gaps(operator)
        if len(left.postfix) + len(right.postfix) >= _MAX_AFFINE_LENGTH:
            raise MLIRError(f"an affine expression has at most {_MAX_AFFINE_LENGTH} operands and operators")
        return AffineExpr(f"{left.text} {symbol} {right.text}", (*left.postfix, *right.postfix, symbol))

    constraint = binary

    def constant(self, digits: Token) -> AffineExpr:
        return affine_atom(integer(digits))

    def variable(self, name: Token) -> AffineExpr:
        return affine_atom(f"{{{name}}}")

    def value_as_dimension(self, value: Token) -> AffineExpr:
        return affine_atom(f"{{d {value.value}}}")

    def value_as_symbol(self, keyword: Token, value: Token) -> AffineExpr:
        if keyword != "symbol":
            raise MLIRError("expected 'symbol'")
        return affine_atom(f"{{s {value.value}}}")

    def negated(self, minus: Token, operand: AffineExpr) -> AffineExpr:
        return AffineExpr(f"-{operand.text}", (*operand.postfix, -1, "*"))

    def parenthesized(self, inner: AffineExpr) -> AffineExpr:
        return AffineExpr(f"({inner.text})", inner.postfix)

    # Locations

    def unknown_place(self) -> Location:
        return Location.unknown()

    def file_place(self, file: Token, line: Token, column: Token | None, *end: Token | None) -> Location:
        text = f"{attributes.quoted(file.value)}:{line}"
        if column:
            text += f":{column}"
        if end[-1]:
            text += f" to {end[0] or ''}:{end[-1]}"
        return Location(text, file_position=(file.value, integer(line), integer(column or "0")))

    def named_place(self, name: Token, child: Location | None) -> Location:
        return Location(attributes.quoted(name.value), *(("(", child, ")") if child else ()))

    def call_site(self, callee: Location, caller: Location) -> Location:
        return Location("callsite(", callee, " at ", caller, ")")

    def fused_place(self, metadata: Attribute | None, *places: Location) -> Location:
        head: tuple[Part, ...] = ("fused",) if metadata is None else ("fused<", metadata, ">")
        return Location(*head, "[", *separated(places), "]")

    def dialect_place(self, token: Token) -> Location:
        return Location(token.value)
