"""A place in the text, from which tokens and whole grammar rules are read."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from ir_opt.ir.attributes import Attribute, DictionaryAttr, SymbolRefAttr
from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.locations import Aliases, Location
from ir_opt.ir.source import Position, Source
from ir_opt.ir.term import Term
from ir_opt.ir.types import Type
from ir_opt.syntax import lexical
from ir_opt.syntax.actions import integer
from ir_opt.syntax.file_scope import FileScope
from ir_opt.syntax.lexical import HOLE, NAME, TRIVIA, match_end, pattern
from ir_opt.syntax.locations import usual_location
from ir_opt.syntax.recipes import TermCache
from ir_opt.syntax.resources import mention_at
from ir_opt.syntax.rules import parse_rule
from ir_opt.syntax.shapes import Results

T = TypeVar("T")

_TRIVIA_STARTS = frozenset(" \t\r\n\0/")
_WORD_CHARACTERS = frozenset(c for c in map(chr, range(128)) if c.isalnum() or c in "_$.")
_MAX_INTEGER_LENGTH = 21
_ONE_RESULT = pattern(r"(%(?:\d++|[A-Za-z$._-][\w$.-]*+)) = (?=[\w\"])")
_INTEGER = pattern(rf"(-?){TRIVIA.pattern}(0x[0-9A-Fa-f]++|\d++)")
# The extent of most types and dictionaries, so that text that was parsed before need not be again.
_USUAL_TYPE = pattern(r"[\w!.]++(?:<(?:[^<>\n]{1,400}+|<[^<>\n]{0,400}+>){1,9}+>)?+(?![<$-])")
_USUAL_NUMBER = pattern(r"-?\d[\w.+-]{0,40}+ : \w++(?![<$.-])")
_USUAL_DICTIONARY = pattern(r"\{[^{}\n]{0,400}+\}")
_FLAT_SYMBOL = pattern(r"@([A-Za-z_][\w$.]*+)(?=\(| : )")


class Cursor:
    """`offset` is always at a token, and `last_end` just after the token before."""

    def __init__(self, source: Source, aliases: Aliases) -> None:
        self.source = source
        self.text = source.text
        self.file = FileScope(source, aliases)
        self.holes: list[str] = []
        """The value and block names met in the current op."""
        self.location_starts: set[int] = set()
        """Where each `loc` that has been read stands."""
        self._terms = TermCache()
        self.offset = self.last_end = 0
        self.seek(0)

    def seek(self, offset: int) -> None:
        self.last_end = offset
        try:
            if self.text[offset] == " ":
                offset += 1
            if self.text[offset] in _TRIVIA_STARTS:
                offset = match_end(TRIVIA, self.text, offset)
        except IndexError:
            pass  # The text ends here.
        self.offset = offset

    def error(self, message: str, offset: int | None = None) -> MLIRError:
        return MLIRError(message, Position(self.source, self.offset if offset is None else offset))

    def expected(self, what: str) -> MLIRError:
        return self.stray_space() or self.error(f"expected {what}", self.last_end)

    def stray_space(self) -> MLIRError | None:
        """A form feed or a no-break space looks like white space, but is none to MLIR."""
        character = self.text[self.offset : self.offset + 1]
        return self.error(f"unexpected character U+{ord(character):04X}") if character.isspace() else None

    def expected_operation(self) -> MLIRError:
        """mlir-opt reports this just after the token before."""
        found = note("this cannot start an op", Position(self.source, self.offset))
        before = Position(self.source, lexical.previous_token_end(self.text, self.offset))
        return self.stray_space() or MLIRError("expected operation name in quotes", before, found)

    # Tokens

    def at(self, token: str) -> bool:
        end = self.offset + len(token)
        if self.text[self.offset : end] != token:
            return False
        return not token[-1].isalnum() or self.text[end : end + 1] not in _WORD_CHARACTERS

    def accept(self, token: str) -> bool:
        """It repeats `at` and the usual case of `seek`, since formats call nothing more often."""
        text, end = self.text, self.offset + len(token)
        if text[self.offset : end] != token:
            return False
        following = text[end : end + 1]
        if following in _WORD_CHARACTERS and token[-1].isalnum():
            return False
        if following in _TRIVIA_STARTS:
            self.seek(end)
        else:
            self.offset = self.last_end = end
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error(f"expected '{token}'") if token[0].isalpha() else self.expected(f"'{token}'")

    def on_new_line(self) -> bool:
        return self.text.find("\n", self.last_end, self.offset) >= 0

    def peek_name(self) -> str:
        name = NAME.match(self.text, self.offset)
        return name[0] if name else ""

    def name(self) -> str:
        name = NAME.match(self.text, self.offset)
        if not name:
            raise self.expected("a keyword")
        self.seek(name.end())
        return name[0]

    def integer(self) -> int:
        match = _INTEGER.match(self.text, self.offset)
        if not match:
            raise self.expected("integer value")
        digits = match[1] + match[2]
        if len(digits) > _MAX_INTEGER_LENGTH:
            raise self.error("integer value too large")
        self.seek(match.end())
        return integer(digits)

    def at_value(self) -> bool:
        """An operand, as opposed to the results of the next op."""
        return self.text[self.offset : self.offset + 1] == "%" and not lexical.RESULTS.match(self.text, self.offset)

    def value(self) -> int:
        return self._hole("%", "SSA operand")

    def block(self) -> int:
        return self._hole("^", "block name")

    def _hole(self, sigil: str, what: str) -> int:
        name = HOLE.match(self.text, self.offset)
        if not name or name[0][0] != sigil:
            raise self.expected(what)
        self.holes.append(name[0])
        self.seek(name.end())
        return len(self.holes) - 1

    def string(self) -> str:
        if not self.at('"'):
            raise self.expected("a string")
        start = self.offset
        self.seek(lexical.string_end(self.source, start))
        return lexical.string_value(self.text[start : self.last_end])

    def symbol_name(self) -> str:
        if not self.accept("@") or self.offset != self.last_end:
            raise self.error("expected valid '@'-identifier for symbol name")
        return self.string() if self.at('"') else self.name()

    def separated(self, read: Callable[[], T]) -> list[T]:
        """One or more, with commas."""
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def enclosed(self, brackets: str, read: Callable[[], T]) -> list[T]:
        """Zero or more, with commas."""
        self.expect(brackets[0])
        items = [] if self.at(brackets[1]) else self.separated(read)
        self.expect(brackets[1])
        return items

    # Rules of the grammar

    def results(self) -> Results:
        if usual := _ONE_RESULT.match(self.text, self.offset):
            self.holes.append(usual[1])
            self.last_end, self.offset = usual.end() - 1, usual.end()
            return ((len(self.holes) - 1, 1),)
        return self.parse("results") if self.at("%") else ()

    def type(self) -> Type:
        type: Type = self._parse_once("type", _USUAL_TYPE)
        return type

    def result_types(self) -> list[Type]:
        """What follows an arrow."""
        return self.enclosed("()", self.type) if self.at("(") else [self.type()]

    def attribute(self) -> Attribute:
        if symbol := _FLAT_SYMBOL.match(self.text, self.offset):
            self.seek(symbol.end())
            return SymbolRefAttr(symbol[1])
        attribute: Attribute = self._parse_once("attribute", _USUAL_NUMBER)
        return attribute

    def elements(self) -> Term:
        """`dense<...>` and its kin, without a type."""
        if mention := mention_at(self.text, self.offset, self.file.resources):
            self.seek(mention[1])
            return mention[0]
        literal: Term = self.parse("elements")
        return literal

    def dictionary(self) -> dict[str, Attribute]:
        dictionary: DictionaryAttr = self._parse_once("dictionary", _USUAL_DICTIONARY)
        return dict(dictionary.entries)

    def trailing_location(self) -> Location | None:
        if not self.at("loc"):
            return None
        location: Location = self.parse("location")
        return location

    def location_at(self, text: str, offset: int) -> Location:
        """The location that has `text`, at `offset`, between its parentheses. This may move the cursor."""
        location = usual_location(text, offset, self.file.location)
        if location is None:
            self.seek(offset - len("loc("))
            parsed: Location = self.parse("location")
            return parsed
        return location

    def parse(self, rule: str) -> Any:
        """Reads the longest text that fits a rule of `statement.lark`."""
        return parse_rule(self, rule)

    def _parse_once(self, rule: str, extent: re.Pattern[str]) -> Any:
        """`extent` guesses where the term ends, so that its text can be looked up."""
        match = extent.match(self.text, self.offset)
        if not match:
            return self.parse(rule)
        text = match[0]
        term = self._terms.get(text) or self._terms.from_recipe(text)
        if term is None:
            return self._terms.parse(self, rule, text)
        self.seek(match.end())
        return term
