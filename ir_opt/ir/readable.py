"""Keeps out of the IR what would not read back: `Type("?")`, a location as an attribute, an opaque op's result type."""

from __future__ import annotations

from functools import lru_cache
from types import NoneType
from typing import TypeVar, cast

from ir_opt.ir import hooks
from ir_opt.ir.attributes import Attribute, quoted
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect
from ir_opt.ir.locations import Location, LocationReference
from ir_opt.ir.term import Term
from ir_opt.ir.types import Type

T = TypeVar("T", bound=Term)

_LONGEST_CHECKED = 4096
"""Longer text, as of weights, has come from the parser."""


def as_type(type: Type | str) -> Type:
    expect(type, Type, str)
    return Type.parse(type) if isinstance(type, str) else _readable(type, Type)


def as_attribute(name: str, attribute: Attribute) -> Attribute:
    if not isinstance(name, str) or not name or not isinstance(attribute, Attribute):
        raise MLIRError(f"expected a name and an Attribute, but got {name!r} and {attribute!r}")
    check_encodable(name)
    if isinstance(attribute, Location):
        raise MLIRError("a location is no attribute; write one as Attribute.parse('loc(...)')")
    return _readable(attribute, Attribute)


def as_location(location: Location | None) -> Location | None:
    expect(location, Location, NoneType)
    return location and _readable(location, Location)


def check_encodable(name: str) -> None:
    try:
        quoted(name)
    except UnicodeEncodeError:
        raise MLIRError(f"the name {name!r} holds a lone surrogate") from None


def _readable(term: T, kind: type[T]) -> T:
    """`Type("f32")` becomes the `F32Type` that it spells."""
    if term.excess or term.length > _LONGEST_CHECKED or _names_location(term):
        return term
    try:
        parsed = _parse(kind.grammar_rule, f"loc({term})" if kind is Location else str(term))
    except MLIRError as error:
        raise MLIRError(f"'{term}' is no valid {kind.grammar_rule}: {error.diagnostic.message}") from None
    is_only_text = type(term) in (Type, Attribute) and type(parsed) is not type(term)
    return cast(T, parsed) if is_only_text else term


@lru_cache(1024)
def _parse(rule: str, text: str) -> Term:
    return hooks.parse_term(rule, text)


def _names_location(term: Term) -> bool:
    """`#loc3` means something only in its file."""
    nested = (part for part in term.parts if isinstance(part, Term))
    return isinstance(term, LocationReference) or any(map(_names_location, nested))
