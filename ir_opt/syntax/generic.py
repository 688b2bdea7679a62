"""The generic form, `"dialect.op"(%a) : (A) -> B`, which serves every op."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from ir_opt.ir import definitions
from ir_opt.ir.attributes import Attribute, DictionaryAttr, quoted
from ir_opt.ir.definitions import OpDefinition, Trait
from ir_opt.ir.prototype import SEGMENTS, Custom, Generic, Hole, Prototype
from ir_opt.ir.term import separated
from ir_opt.ir.types import FunctionType
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.shapes import Opening, OpShape, Results
from ir_opt.syntax.writer import OpWriter, Piece, RegionSlot, operand_list


class ImplicitRegion(NamedTuple):
    """The interface of an op whose format leaves out a region that its generic form has."""

    text: Callable[[OpWriter], Sequence[Piece] | None]
    """What stands between the braces; None if that is not known."""


def read_generic(cursor: Cursor, results: Results) -> Generator[Opening, None, OpShape]:
    start = cursor.offset
    name, operands, successors, properties = cursor.parse("generic_head")
    if not name.value:
        raise cursor.error("empty operation name is invalid", start)
    definition = definitions.lookup(name.value)
    if cursor.accept("("):
        while True:
            cursor.expect("{")
            yield Opening(None, is_isolated=Trait.ISOLATED in definition.traits)
            if not cursor.accept(","):
                break
        cursor.expect(")")
    dictionary, type = cursor.parse("generic_tail")
    if not isinstance(type, FunctionType):
        raise cursor.expected("function type")
    if len(type.inputs) != len(operands):
        message = f"expected {len(operands)} operand type{'s' * (len(operands) != 1)} but had {len(type.inputs)}"
        raise cursor.error(message, cursor.last_end)
    attributes = dict(dictionary.entries) if dictionary else {}
    if isinstance(properties, DictionaryAttr) and properties.entries and not attributes.keys() & properties.entries:
        spelling = Generic(frozenset(properties.entries))
    else:
        spelling = Generic(foreign_properties=properties)
    if isinstance(properties, DictionaryAttr):
        attributes = {**properties.entries, **attributes}
    prototype = Prototype(definition, attributes, type.inputs, type.results, spelling, cursor.source)
    return OpShape(prototype, results, operands, successors or (), cursor.trailing_location())


def _properties(definition: OpDefinition, spelling: Custom) -> dict[str, Attribute | None]:
    """What goes in `<{...}>` for an op that did not come in generic form, each with its default."""
    if definition.signature is None:
        return {}
    ordinary = definition.newer_properties & spelling.in_dictionary
    defaults = {name: default for name, default in definition.properties.items() if name not in ordinary}
    segments = {SEGMENTS: None} if definition.signature.has_segments else {}
    return dict.fromkeys(name for name, _ in spelling.inline) | defaults | segments


def _split_attributes(writer: OpWriter) -> tuple[Attribute | None, dict[str, Attribute]]:
    """What goes in `<...>`, and what stays in the dictionary."""
    prototype = writer.prototype
    attributes, spelling = dict(prototype.attributes), prototype.spelling
    if not isinstance(spelling, Generic):
        defaults = _properties(prototype.definition, writer.spelling)
        found = {name: attributes.pop(name, default) for name, default in defaults.items()}
        own = {name: value for name, value in found.items() if value is not None}
        return DictionaryAttr(own) if own else None, attributes
    own = {name: attributes.pop(name) for name in spelling.properties & attributes.keys()}
    foreign = spelling.foreign_properties
    if isinstance(foreign, DictionaryAttr):
        attributes = {name: value for name, value in attributes.items() if foreign.entries.get(name) is not value}
    return DictionaryAttr(own) if own else foreign, attributes


def write_generic(writer: OpWriter, region_count: int, successor_count: int, implicit: Sequence[Piece] = ()) -> None:
    prototype = writer.prototype
    properties, attributes = _split_attributes(writer)
    writer.write(quoted(prototype.definition.name), "(", *operand_list(range(len(prototype.operand_types))), ")")
    if successor_count:
        writer.write("[", *separated(Hole("successor", number) for number in range(successor_count)), "]")
    if properties is not None:
        writer.write(" <", properties, ">")
    if implicit:
        writer.write(" ({", *implicit, "\n})")
    elif region_count:
        writer.write(" (", *separated(RegionSlot(number, None) for number in range(region_count)), ")")
    if attributes:
        writer.write(" ", DictionaryAttr(attributes))
    writer.write(" : ", FunctionType(prototype.operand_types, prototype.result_types))
