"""Collects the text of one op while its format writes it. Names stay holes, so that it can be reused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ir_opt.ir.attributes import UNIT, Attribute, DictionaryAttr
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Custom, Hole, Opaque
from ir_opt.ir.term import Term, separated
from ir_opt.ir.types import result_list, without_default_type
from ir_opt.ir.values import Value
from ir_opt.syntax.default_dialects import default_dialect, short_name
from ir_opt.syntax.shapes import OPAQUE_CONTEXT


class RegionSlot(NamedTuple):
    number: int
    context: str | None
    """The default dialect inside; None for the one outside."""
    named_arguments: int = 0
    """How many arguments of the entry block the op has named, so that its label need not."""
    implicit_terminator: str | None = None


Piece = str | Term | Hole | RegionSlot
"""A newline in a string goes on at the op's own indentation."""


@lru_cache(256)
def _operand(number: int) -> Hole:
    return Hole("operand", number)


@lru_cache(64)
def operand_list(numbers: range) -> Sequence[Piece]:
    return separated(map(_operand, numbers))


class Unprintable(Exception):
    """The format cannot express this op, so it is printed in generic form."""


class OpWriter:
    def __init__(self, op: Operation, shows_locations: bool) -> None:
        self.prototype = op.prototype
        self.pieces: list[Piece] = []
        self.is_reusable = True
        self.shows_locations = shows_locations
        self.spelling = op.prototype.spelling if isinstance(op.prototype.spelling, Custom) else Custom()
        self._op = op
        self._space = False
        self._set_aside: dict[str, Attribute] = {}

    @property
    def op(self) -> Operation:
        """Text that depends on the op, and not only on its prototype, serves no other op."""
        self.is_reusable = False
        return self._op

    def formatted(self, write: Callable[[OpWriter], None], context: str) -> None:
        """The whole op. Its format does not see the properties that came in the dictionary, so they stay there."""
        attributes = self.prototype.attributes
        if names := self.spelling.in_dictionary:
            self._set_aside = {name: value for name, value in attributes.items() if name in names}
            self.prototype = self.prototype.replace(attributes={n: a for n, a in attributes.items() if n not in names})
        self.write(short_name(self._op.name, context))
        write(self)

    def opaque(self, spelling: Opaque, context: str) -> None:
        """The whole op, as it was written."""
        name = self._op.name
        self.write(short_name(name, context) if spelling.lacks_prefix else name)
        arguments = {part for part in spelling.parts if isinstance(part, Hole) and part.kind == "argument"}
        named = Counter(argument.region for argument in arguments - spelling.relabeled)
        named.update(dict.fromkeys(spelling.echoes, sum(argument.region == 0 for argument in arguments)))
        for part in spelling.parts:
            if isinstance(part, Hole) and part.kind == "region":
                self.write(RegionSlot(part.number, default_dialect(name) or OPAQUE_CONTEXT, named[part.number]))
            else:
                self.write(part)

    def space(self) -> None:
        """Written only if something follows."""
        self._space = True

    def write(self, *pieces: Piece) -> None:
        if pieces:
            self.pieces += (" ", *pieces) if self._space else pieces
            self._space = False

    def joined(self, items: Iterable[Sequence[Piece]]) -> None:
        joined: list[Piece] = []
        for pieces in items:
            joined += (", ", *pieces)
        self.write(*joined[1:])

    def operands(self, group: str) -> list[Hole]:
        return list(map(_operand, self.prototype.groups[group]))

    def values(self, group: str) -> None:
        self.write(*operand_list(self.prototype.groups[group]))

    def types(self, group: str) -> None:
        types = self.prototype.types(group)
        self.write(*(types if len(types) < 2 else separated(types)))

    def typed_values(self, group: str) -> None:
        if self.prototype.groups[group]:
            self.write(*operand_list(self.prototype.groups[group]), " : ")
            self.types(group)

    def successor(self, number: int, operands: range) -> None:
        self.write(Hole("successor", number))
        if operands:
            types = self.prototype.operand_types[operands.start : operands.stop]
            self.write("(", *operand_list(operands), " : ", *separated(types), ")")

    def assignments(self, group: str, first_argument: int) -> None:
        self.write("(")
        self.joined([Hole("argument", n), " = ", hole] for n, hole in enumerate(self.operands(group), first_argument))
        self.write(")")

    def location_of(self, argument: Value) -> list[Piece]:
        return [" loc(", argument.location or self.op.location, ")"] if self.shows_locations else []

    def arrow_types(self, group: str, parenthesized: bool = False) -> None:
        if types := self.prototype.types(group):
            self.space()
            self.write("-> ", *(["(", *separated(types), ")"] if parenthesized else result_list(types)))

    def dictionary(self, shown: Collection[str] = (), keyword: bool = False) -> None:
        """The attributes that the format has not `shown`, but for those that have their default."""
        definition, attributes = self.prototype.definition, self.prototype.attributes
        defaults = definition.properties
        if definition.signature and definition.signature.has_segments:
            shown = (*shown, SEGMENTS)
        if not (self._set_aside or self.spelling.inline or attributes.keys() - shown):
            return
        rest = {
            name: value
            for name, value in attributes.items()
            if name not in shown and (defaults.get(name) is None or value != defaults[name])
        }
        for mark, entries in groupby(self.spelling.inline, key=itemgetter(1)):
            present = (name for name, _ in entries if name in self.prototype.attributes)
            if properties := {name: rest.pop(name, self.prototype.attributes[name]) for name in present}:
                self.space()
                self.write(*_inline(properties, mark))
        if rest := rest | self._set_aside:
            self.space()
            self.write(*(["attributes "] if keyword else []), DictionaryAttr(rest))

    def region(self, number: int = 0, named_arguments: int = 0, hides_terminator: bool = False) -> None:
        definition = self.prototype.definition
        terminator = definition.terminator if hides_terminator else None
        self.space()
        self.write(RegionSlot(number, default_dialect(definition.name) or "", named_arguments, terminator))


def _inline(properties: dict[str, Attribute], mark: str) -> list[Piece]:
    """Properties outside the dictionary, in the spelling that `mark` stands for."""
    if mark == "<{":
        return ["<", DictionaryAttr(properties), ">"]
    pieces: list[Piece] = []
    for name, value in properties.items():
        pieces += (", " if mark == "<" else " ", name)
        if value.parts != UNIT.parts:
            pieces += ("(", without_default_type(value), ")") if mark == "(" else (" = ", without_default_type(value))
    return ["<", *pieces[1:], ">"] if mark == "<" else pieces[1:]
