"""Collects the parts of one op while its format reads it."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from functools import lru_cache

from ir_opt.ir.attributes import UNIT, Attribute, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.blocks import Region
from ir_opt.ir.definitions import OpDefinition, Trait
from ir_opt.ir.prototype import SEGMENTS, Custom, Prototype
from ir_opt.ir.signature import Group
from ir_opt.ir.types import I32, UNKNOWN, Type
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.default_dialects import default_dialect
from ir_opt.syntax.lexical import pattern
from ir_opt.syntax.shapes import Argument, Opening, OpShape, RegionBuilder, Results

_PROPERTY = pattern(r"\w++\s*+[=(]")

Reading = Generator[Opening, None, None]
"""A format pauses at each region's `{`, and goes on after its `}`."""


_spelling = lru_cache(16)(Custom)


@lru_cache(256)
def _segments(*sizes: int) -> IntegerArrayAttr:
    return IntegerArrayAttr(sizes, I32)


class OpReader:
    def __init__(self, cursor: Cursor, definition: OpDefinition) -> None:
        self.cursor = cursor
        self.definition = definition
        self.operands: dict[str, list[int]] = {}
        """Holes, by group."""
        self.types: dict[str, Sequence[Type]] = {}
        """Of operands and results, by group. Those that the signature implies may be left out."""
        self.attributes: dict[str, Attribute] = {}
        self.successors: list[int] = []
        self.short_body: RegionBuilder | None = None
        """Set if the text names one op in place of the region."""
        self.names_matter = False
        """Set if the reading depends on which operands have the same name."""
        self.leads_with_last_region = False
        self.region_count = 0
        self._inline: tuple[tuple[str, str], ...] = ()
        self._in_dictionary: frozenset[str] = frozenset()

    def values(self) -> list[int]:
        """Zero or more, with commas."""
        cursor = self.cursor
        return cursor.separated(cursor.value) if cursor.at_value() else []

    def typed_values(self, group: str) -> None:
        """`%a, %b : A, B`, or nothing."""
        self.operands[group] = self.values()
        if self.operands[group]:
            self.cursor.expect(":")
            self.types[group] = self.cursor.separated(self.cursor.type)
            self._check_type_count(group)

    def successor(self, group: str) -> None:
        """`^block`, or `^block(%a, %b : A, B)`."""
        self.successors.append(self.cursor.block())
        self.operands[group], self.types[group] = [], []
        if self.cursor.accept("("):
            self.typed_values(group)
            self.cursor.expect(")")

    def assignments(self, group: str) -> list[int]:
        """`(%argument = %operand, ...)`. Returns the arguments."""

        def assignment() -> tuple[int, int]:
            argument = self.cursor.value()
            self.cursor.expect("=")
            return argument, self.cursor.value()

        pairs = self.cursor.enclosed("()", assignment)
        self.operands[group] = [operand for _, operand in pairs]
        return [argument for argument, _ in pairs]

    def arguments(self, holes: Sequence[int], types: Sequence[Type]) -> list[Argument]:
        if len(holes) != len(types):
            raise self.cursor.error("mismatch in number of loop-carried values and defined values")
        return [Argument(hole, type) for hole, type in zip(holes, types, strict=True)]

    def arrow_types(self, group: str) -> Sequence[Type]:
        self.types[group] = self.cursor.result_types() if self.cursor.accept("->") else []
        return self.types[group]

    def dictionary(self, keyword: bool = False) -> None:
        """The optional attribute dictionary, and before it the properties that newer MLIR writes there."""
        cursor = self.cursor
        if cursor.text.startswith((":", "%", "["), cursor.offset):
            return
        if cursor.accept("<"):
            if cursor.at("{"):
                self._add_inline(cursor.dictionary(), "<{")
            else:
                cursor.separated(lambda: self._property("<"))
            cursor.expect(">")
        while self.definition.properties and self._at_property():
            self._property("")
        if cursor.accept("attributes") if keyword else cursor.at("{") and not cursor.at("{-#"):
            entries = cursor.dictionary()
            self.add(entries)
            self._in_dictionary |= entries.keys() & self.definition.properties.keys()

    def _at_property(self) -> bool:
        """On a new line a bare name is more likely the next op."""
        cursor = self.cursor
        name = cursor.peek_name()
        is_missing = name in self.definition.properties and name not in self.attributes
        return is_missing and (not cursor.on_new_line() or bool(_PROPERTY.match(cursor.text, cursor.offset)))

    def _property(self, mark: str) -> None:
        cursor = self.cursor
        name = cursor.name()
        opener = next((token for token in "=(" if cursor.accept(token)), "")
        # In `alignment = 64 : memref<4xf32>` the type is the op's, not the integer's.
        is_integer = not mark and opener == "=" and cursor.text[cursor.offset : cursor.offset + 1].isdigit()
        value = UNIT if not opener else IntegerAttr(cursor.integer()) if is_integer else cursor.attribute()
        if opener == "(":
            cursor.expect(")")
        self._add_inline({name: value}, mark or opener)

    def _add_inline(self, properties: dict[str, Attribute], mark: str) -> None:
        self.add(properties)
        self._inline += tuple((name, mark) for name in properties)

    def add(self, attributes: dict[str, Attribute]) -> None:
        if self.attributes and (repeated := attributes.keys() & self.attributes.keys()):
            raise self.cursor.expected(f"attribute '{min(repeated)}' only once")
        self.attributes |= attributes

    def region(self, arguments: Sequence[Argument] = ()) -> Opening:
        """Yield what this returns."""
        if not self.cursor.accept("{"):
            raise self.cursor.expected("'{' to begin a region")
        self.region_count += 1
        is_isolated = Trait.ISOLATED in self.definition.traits
        return Opening(default_dialect(self.definition.name) or "", arguments, is_isolated=is_isolated)

    def finish(self, results: Results, variant: int) -> OpShape:
        signature = self.definition.signature
        assert signature
        operands: list[int] = []
        sizes: list[int] = []
        operand_types: list[Type] = []
        result_types: list[Type] = []
        for group in signature.operands:
            holes = self.operands.get(group.name, ())
            sizes.append(len(holes))
            if holes or group.name in self.types:
                types = self._types_of(group, len(holes))
                if len(types) != len(holes):
                    self._check_type_count(group.name)
                operands += holes
                operand_types += types
        for group in signature.results:
            result_types += self._types_of(group, int(not group.arity))
        if signature.has_segments:
            self.attributes[SEGMENTS] = _segments(*sizes)
        spelling = _spelling(variant, self._inline, self._in_dictionary, self.short_body is not None)
        prototype = Prototype(
            self.definition, self.attributes, operand_types, result_types, spelling, self.cursor.source
        )
        shape = OpShape(prototype, results, operands, self.successors, self.cursor.trailing_location())
        if self.region_count < (self.definition.region_count or 0):
            shape.omitted_region = self.short_body or (lambda op: Region())
        shape.leads_with_last_region = self.leads_with_last_region
        return shape

    def _types_of(self, group: Group, count: int) -> Sequence[Type]:
        types = self.types.get(group.name)
        if types is None:
            types = self.types[group.name] = [group.implied_type(self.types) or UNKNOWN] * count if count else ()
        return types

    def _check_type_count(self, group: str) -> None:
        operands, types = len(self.operands.get(group, ())), len(self.types[group])
        if operands != types:
            message = f"number of operands and types do not match: got {operands} operands and {types} types"
            raise self.cursor.error(message, self.cursor.last_end)
