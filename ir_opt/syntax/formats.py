"""The format language: one string gives an op's parser and its printer.

A format is written as the op is, spaces included, with these in place of its parts:

    $name                  a group of operands, or a property in the spelling of its codec
    type($group)           the types of a group of operands or results
    typed($group)          `%a, %b : A, B`, or nothing
    arrow($group)          `-> types`, or nothing
    functional($in, $out)  `(A, B) -> C`
    mixed($values, $ints)  `[%a, 4]`: a list of operands and integers
    successor($group)      `^block(%a : A)`
    attrs, attributes      the other attributes, the second form after the keyword `attributes`
    region                 a region
    ~                      nothing: joins two elements with no space between
    { ... }                optional: there if its first element is
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from ir_opt.ir.attributes import DYNAMIC, IntegerArrayAttr
from ir_opt.ir.prototype import Hole
from ir_opt.ir.term import separated
from ir_opt.ir.types import FunctionType
from ir_opt.syntax.codecs import Codec
from ir_opt.syntax.lexical import pattern
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.writer import OpWriter

_STATIC_LIST = pattern(r"\[(\d{1,18}+(?:, \d{1,18}+)*+)\]")


class Format:
    """An irregular op's syntax, as a pair of functions."""

    def __init__(
        self, usage: str, read: Callable[[OpReader], Reading | None], write: Callable[[OpWriter], None]
    ) -> None:
        self.usage = usage
        """Shown when an op does not fit."""
        self.read = read
        self.write = write


class Syntax(NamedTuple):
    """The interface of an op that has a format."""

    variants: tuple[Format, ...]
    """MLIR 22's first, then those of other versions."""


class Element:
    def starts(self, reader: OpReader) -> bool:
        return False

    def read(self, reader: OpReader) -> Reading | None:
        return None

    def is_present(self, writer: OpWriter) -> bool:
        """Whether it gives the optional group around it a reason to be printed."""
        return False

    def write(self, writer: OpWriter) -> None:
        raise NotImplementedError


class _Space(Element):
    def write(self, writer: OpWriter) -> None:
        writer.space()


class _Literal(Element):
    def __init__(self, text: str) -> None:
        self.text = text

    def starts(self, reader: OpReader) -> bool:
        return reader.cursor.at(self.text)

    def read(self, reader: OpReader) -> None:
        reader.cursor.expect(self.text)

    def write(self, writer: OpWriter) -> None:
        writer.write(self.text)


class _Property(Element):
    def __init__(self, name: str, codec: Codec) -> None:
        self.name = name
        self.codec = codec

    def starts(self, reader: OpReader) -> bool:
        return self.codec.starts(reader.cursor)

    def read(self, reader: OpReader) -> None:
        reader.add({self.name: self.codec.read(reader.cursor)})

    def is_present(self, writer: OpWriter) -> bool:
        return writer.prototype.attributes.get(self.name, self.codec.default) != self.codec.default

    def write(self, writer: OpWriter) -> None:
        writer.write(self.codec.write(writer.prototype.attributes[self.name]))


class _OfGroup(Element):
    def __init__(self, group: str, other: str = "") -> None:
        self.group = group
        self.other = other

    def is_list(self, reader: OpReader) -> bool:
        signature = reader.definition.signature
        return bool(signature and signature.groups[self.group].arity)

    def starts(self, reader: OpReader) -> bool:
        return reader.cursor.at_value()

    def is_present(self, writer: OpWriter) -> bool:
        return bool(writer.prototype.groups[self.group])


class _Values(_OfGroup):
    def read(self, reader: OpReader) -> None:
        reader.operands[self.group] = reader.values() if self.is_list(reader) else [reader.cursor.value()]

    def write(self, writer: OpWriter) -> None:
        writer.values(self.group)


class _Types(_OfGroup):
    def read(self, reader: OpReader) -> None:
        cursor = reader.cursor
        reader.types[self.group] = cursor.separated(cursor.type) if self.is_list(reader) else [cursor.type()]

    def write(self, writer: OpWriter) -> None:
        writer.types(self.group)


class _TypedValues(_OfGroup):
    def read(self, reader: OpReader) -> None:
        reader.typed_values(self.group)

    def write(self, writer: OpWriter) -> None:
        writer.typed_values(self.group)


class _Arrow(_OfGroup):
    def read(self, reader: OpReader) -> None:
        reader.arrow_types(self.group)

    def write(self, writer: OpWriter) -> None:
        writer.arrow_types(self.group)


class _Functional(_OfGroup):
    def read(self, reader: OpReader) -> None:
        start, type = reader.cursor.offset, reader.cursor.type()
        if not isinstance(type, FunctionType):
            raise reader.cursor.error("expected a function type", start)
        reader.types |= {self.group: type.inputs, self.other: type.results}

    def write(self, writer: OpWriter) -> None:
        writer.write(FunctionType(writer.prototype.types(self.group), writer.prototype.types(self.other)))


@lru_cache(16)
def _static_list(text: str) -> IntegerArrayAttr:
    return IntegerArrayAttr(map(int, text.split(",")))


class _Mixed(_OfGroup):
    def read(self, reader: OpReader) -> None:
        cursor = reader.cursor
        holes = reader.operands[self.group] = []
        if static := _STATIC_LIST.match(cursor.text, cursor.offset):
            cursor.seek(static.end())
            reader.add({self.other: _static_list(static[1])})
            return

        def entry() -> int:
            if not cursor.at("%"):
                return cursor.integer()
            holes.append(cursor.value())
            return DYNAMIC

        reader.add({self.other: IntegerArrayAttr(cursor.enclosed("[]", entry))})

    def write(self, writer: OpWriter) -> None:
        entries = writer.prototype.attribute(self.other, IntegerArrayAttr).values
        if DYNAMIC not in entries:
            writer.write(str(list(entries)))
            return
        holes = iter(writer.operands(self.group))
        writer.write("[", *separated([next(holes) if entry == DYNAMIC else str(entry) for entry in entries]), "]")


class _Successor(_OfGroup):
    def read(self, reader: OpReader) -> None:
        reader.successor(self.group)

    def write(self, writer: OpWriter) -> None:
        earlier = sum(isinstance(piece, Hole) and piece.kind == "successor" for piece in writer.pieces)
        writer.successor(earlier, writer.prototype.groups[self.group])


class _Dictionary(Element):
    def __init__(self, shown: set[str], keyword: bool) -> None:
        self.shown = shown
        self.keyword = keyword

    def read(self, reader: OpReader) -> None:
        reader.dictionary(self.keyword)

    def write(self, writer: OpWriter) -> None:
        writer.dictionary(self.shown, self.keyword)


class _Region(Element):
    def read(self, reader: OpReader) -> Reading:
        yield reader.region()

    def write(self, writer: OpWriter) -> None:
        writer.region(hides_terminator=True)


class _Sequence(Element):
    def __init__(self, elements: list[Element], is_optional: bool) -> None:
        self.elements = elements
        self.is_optional = is_optional
        self.to_read = [element for element in elements if type(element) is not _Space]

    def read(self, reader: OpReader) -> Reading:
        if not self.is_optional or self.to_read[0].starts(reader):
            for element in self.to_read:
                if reading := element.read(reader):
                    yield from reading

    def write(self, writer: OpWriter) -> None:
        if not self.is_optional or any(element.is_present(writer) for element in self.elements):
            for element in self.elements:
                element.write(writer)


_DIRECTIVES: dict[str, type[_OfGroup]] = {
    "type": _Types,
    "typed": _TypedValues,
    "arrow": _Arrow,
    "functional": _Functional,
    "mixed": _Mixed,
    "successor": _Successor,
}
_TOKEN = rf"({'|'.join(_DIRECTIVES)})\(\$(\w+)(?:, \$(\w+))?\)|\$?\w+|->|."


class DeclaredFormat(Format):
    """Compiled on first use, since a run meets few of the ops that have one."""

    def __init__(self, text: str, codecs: Mapping[str, Codec]) -> None:
        super().__init__(
            text.strip(), lambda reader: self._whole.read(reader), lambda writer: self._whole.write(writer)
        )
        self._text = text if text.startswith("(") else f" {text}"
        self._codecs = codecs

    @cached_property
    def _whole(self) -> Element:
        return _Sequence(list(self._elements(re.finditer(_TOKEN, self._text))), is_optional=False)

    def _elements(self, tokens: Iterator[re.Match[str]]) -> Iterator[Element]:
        for token in tokens:
            text = token[0]
            if text == "}":
                return
            if text == "{":
                yield _Sequence(list(self._elements(tokens)), is_optional=True)
            elif token[1]:
                yield _DIRECTIVES[token[1]](token[2], token[3])
            elif text[0] == "$":
                yield (_Property(text[1:], self._codecs[text[1:]]) if text[1:] in self._codecs else _Values(text[1:]))
            elif text in ("attrs", "attributes"):
                shown = set(re.findall(r"\$(\w+)", self._text)) & self._codecs.keys()
                yield _Dictionary(shown, keyword=text == "attributes")
            elif text == "region":
                yield _Region()
            elif text != "~":
                yield _Space() if text == " " else _Literal(text)
