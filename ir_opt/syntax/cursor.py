"""A place in the text, from which tokens and whole grammar rules are read."""

from __future__ import annotations

import builtins
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_parser_state import ParserState

from ir_opt.ir.attributes import Attribute, DictionaryAttr, SymbolRefAttr
from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.limits import MAX_DEPTH, TOO_LONG, expansion_limit
from ir_opt.ir.locations import Aliases, Location, LocationAttr, LocationReference
from ir_opt.ir.resources import ResourceTable
from ir_opt.ir.source import Position, Source
from ir_opt.ir.term import Part, Term
from ir_opt.ir.types import Type
from ir_opt.syntax import lexical, recipes
from ir_opt.syntax.actions import Actions, FaultAtNextToken, integer
from ir_opt.syntax.lexical import HOLE, NAME, TRIVIA, match_end, pattern
from ir_opt.syntax.locations import usual_location
from ir_opt.syntax.resources import mention_at, with_keys
from ir_opt.syntax.tables import Parser, Token

T = TypeVar("T")

_TRIVIA_STARTS = frozenset(" \t\r\n\0/")
_WORD_CHARACTERS = frozenset(c for c in map(chr, range(128)) if c.isalnum() or c in "_$.")
_PARSES_BEFORE_RECIPE = 8
_MAX_OPEN_TOKENS = 8 * MAX_DEPTH
_LITERAL = pattern(rf"([A-Za-z_][\w$.]*+|->|::|.|){TRIVIA.pattern}")
_ONE_RESULT = pattern(r"(%(?:\d++|[A-Za-z$._-][\w$.-]*+)) = (?=[\w\"])")
_INTEGER = pattern(r"-?\s*+(?:0x[0-9A-Fa-f]++|\d++)")
_REFERENCE = pattern(r"[#!][\w$.-]++")
# The extent of most types and dictionaries, so that text that was parsed before need not be again.
_USUAL_TYPE = pattern(r"[\w!.]++(?:<(?:[^<>\n]{1,400}+|<[^<>\n]{0,400}+>){1,9}+>)?+(?![<$-])")
_USUAL_NUMBER = pattern(r"-?\d[\w.+-]{0,40}+ : \w++(?![<$.-])")
_USUAL_DICTIONARY = pattern(r"\{[^{}\n]{0,400}+\}")
_PLAIN_TERMINALS = frozenset(("INTEGER", "NAME", "SCALAR_TYPE", "DIMENSIONS"))
_FLAT_SYMBOL = pattern(r"@([A-Za-z_][\w$.]*+)(?=\(| : )")
_EXPECTATIONS = {
    "UNIT": "attribute value",
    "MEMREF": "non-function type",
    "CALLSITE": "location instance",
    "VALUE": "SSA operand",
    "BLOCK": "block name",
    "NAME": "a name",
    "INTEGER": "an integer",
}


def _bare_token(kind: str, text: str) -> Token:
    token = Token(text)
    token.type, token.value = kind, text
    return token


_END = _bare_token("$END", "")


class _Grammar(Parser):
    """Lexes by the terminals of `statement.lark`, trying only those that the parser can take."""

    def __init__(self, actions: type) -> None:
        super().__init__("statement", actions())
        self.literal_tokens = {text: _bare_token(name, text) for text, name in self.literals.items()}
        self._by_state: dict[int, list[tuple[str, re.Pattern[str]]]] = {}

    def pattern_at(self, text: str, start: int, state: int) -> Token | None:
        if state not in self._by_state:
            self._by_state[state] = [(n, pattern(p)) for n, p in self.patterns.items() if n in self.states[state]]
        for name, regex in self._by_state[state]:
            if match := regex.match(text, start):
                token = _bare_token(name, match[0])
                token.offset = start
                return token
        return None

    def expectation(self, choices: dict[str, Any]) -> str:
        literals = sorted(f"'{text}'" for text, name in self.literals.items() if name in choices)
        return next((text for name, text in _EXPECTATIONS.items() if name in choices), " or ".join(literals[:4]))


_grammar = functools.cache(_Grammar)


def _takes(state: ParserState[Any], terminal: str) -> bool:
    """A dry run: LALR reduces on any token that follows a rule somewhere, and only then rejects it."""
    table, stack = state.parse_conf.states, state.state_stack
    depth, top = len(stack) - 1, stack[-1]
    while terminal in table[top]:
        action, rule = table[top][terminal]
        if action is Shift:
            return True
        if not rule.expansion:  # An empty list, which only a bracket that closes it can follow.
            return terminal != "$END"
        depth -= len(rule.expansion) - 1
        top = table[stack[depth - 1]][rule.origin.name][1]
        if terminal == "$END" and top == state.parse_conf.end_state:
            return True
    return False


class Cursor:
    """`offset` is always at a token, and `last_end` just after the token before."""

    def __init__(self, source: Source, aliases: Aliases) -> None:
        self.source = source
        self.text = source.text
        self.aliases = aliases
        self.resources = ResourceTable()
        self.holes: list[str] = []
        """The value and block names met in the current op."""
        self.location_references: list[tuple[LocationReference, int | None]] = []
        """Those not yet defined, each with its offset unless it may stay undefined."""
        self.location_starts: set[int] = set()
        """Where each `loc` that has been read stands."""
        self._parsed: dict[str, Any] = {}
        self._recipes: dict[object, recipes.Recipe] = {}
        self._parses: defaultdict[object, int] = defaultdict(int)
        """How often Lark has parsed a text with each key of a recipe."""
        self._spare_expansion = expansion_limit(len(self.text), source.chunk_count)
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
        """It repeats `at`, since formats call nothing more often."""
        end = self.offset + len(token)
        if self.text[self.offset : end] != token or (
            token[-1].isalnum() and self.text[end : end + 1] in _WORD_CHARACTERS
        ):
            return False
        self.seek(end)
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error(f"expected '{token}'") if token[0].isalpha() else self.expected(f"'{token}'")

    def on_new_line(self) -> bool:
        return self.text.find("\n", self.last_end, self.offset) >= 0

    def peek_name(self) -> str:
        name = NAME.match(self.text, self.offset)
        return name[0] if name else ""

    def _take(self, regex: re.Pattern[str], what: str) -> str:
        match = regex.match(self.text, self.offset)
        if not match:
            raise self.expected(what)
        self.seek(match.end())
        return match[0]

    def name(self) -> str:
        return self._take(NAME, "a keyword")

    def integer(self) -> int:
        start = self.offset
        digits = self._take(_INTEGER, "integer value")
        if len(digits) < 19 and digits.isdigit():
            return int(digits)
        digits = "".join(digits.split())
        if len(digits) > 21:
            raise self.error("integer value too large", start)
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

    def results(self) -> Sequence[tuple[int, int]]:
        """For each name before an op's `=`, its hole and how many results it names."""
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
        if mention := mention_at(self.text, self.offset, self.resources):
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
        location = usual_location(text, offset, self.location_reference)
        if location is None:
            self.seek(offset - len("loc("))
            return cast(Location, self.parse("location"))
        return location

    def _parse_once(self, rule: str, extent: re.Pattern[str]) -> Any:
        match = extent.match(self.text, self.offset)
        if not match:
            return self.parse(rule)
        text = match[0]
        term = self._parsed.get(text)
        if term is None:
            parts, key = recipes.split(text)
            try:
                term = self._recipes[key](parts) if key in self._recipes else None
            except MLIRError:
                term = None  # Lark's parse tells where the fault is.
            if term is None:
                term = self.parse(rule)
                if match.end() != self.last_end:
                    return term
                self._parses[key] += 1
                # An alias of a type is left to `parse`, which keeps the sum of their sizes.
                if self._parses[key] == _PARSES_BEFORE_RECIPE and "!" not in text:
                    self.seek(match.start())
                    if recipe := recipes.recipe(self.parse(rule, recipes.Recorder), parts, match.start()):
                        self._recipes[key] = recipe
            self._parsed[text] = term
        self.seek(match.end())
        return term

    def parse(self, rule: str, actions: builtins.type = Actions) -> Any:
        """Reads the longest text that fits a rule of `statement.lark`."""
        grammar = _grammar(actions)
        state = grammar.start(rule)
        table, stack, text, start = grammar.states, state.state_stack, self.text, self.offset
        try:
            while True:
                choices = table[stack[-1]]
                word: Any = _LITERAL.match(text, self.offset)
                token = literal = grammar.literal_tokens.get(word[1])
                if literal is None or literal.type not in choices or "RELATION" in choices:
                    token = grammar.pattern_at(text, self.offset, stack[-1]) or literal
                if token is None or token.type not in choices:
                    break
                if choices[token.type][0] is not Shift and not _takes(state, token.type):
                    break
                if token is literal:
                    if token.type == "LOC":
                        self.location_starts.add(self.offset)
                    state.feed_token(token)
                    self.last_end, self.offset = word.end(1), word.end()
                else:
                    end = self._complete(token)
                    state.feed_token(token)
                    self.seek(end)
                if len(stack) > _MAX_OPEN_TOKENS:
                    raise self.error(f"types and attributes nest at most {MAX_DEPTH} deep")
            if not _takes(state, "$END"):
                choices = {name: action for name, action in table[stack[-1]].items() if _takes(state, name)}
                raise self.expected(grammar.expectation(choices) or rule)
            return state.feed_token(_END, is_end=True)
        except FaultAtNextToken as error:
            culprit = note("the value is here", Position(self.source, start))
            raise MLIRError(str(error), Position(self.source, self.offset), culprit) from None
        except MLIRError as error:
            raise (error if error.diagnostic.position else self.error(error.diagnostic.message, start)) from None

    def _complete(self, token: Token) -> int:
        """Gives the token its meaning as its value, and returns its end."""
        kind, text, start = token.type, token.value, self.offset
        end = start + len(text)
        if kind in _PLAIN_TERMINALS:
            return end
        if kind in ("VALUE", "BLOCK"):
            token.value = len(self.holes)
            self.holes.append(text)
        elif kind == "SYMBOL" and text != "@":
            token.value = text[1:]
        elif kind in ("STRING", "SYMBOL"):
            quote = start + (kind == "SYMBOL")
            end = lexical.string_end(self.source, quote)
            token.value = lexical.string_value(self.text[quote:end])
        elif kind == "ELEMENTS_KIND":
            token.value = self.resources
        elif kind == "BODY":
            pieces, end = lexical.scan_elements(self.source, start)
            is_blob = len(pieces) == 1 and '"' in pieces[0]
            token.value = pieces if is_blob else [_one_line(pieces)]
        elif kind in ("DIALECT_TYPE", "DIALECT_ATTRIBUTE"):
            token.value, end = self.dialect_term(start)
        elif kind == "LOCATION_ALIAS":
            token.value = self.location_reference(text, start)
        elif kind in ("TYPE_ALIAS", "ATTRIBUTE_ALIAS"):
            if text not in self.aliases:
                raise self.error(f"undefined symbol alias id '{text[1:]}'", end)
            token.value = self.aliases[text]
            if kind == "TYPE_ALIAS":
                self._count_expansion(token.value)
        return end

    def _count_expansion(self, aliased: Term) -> None:
        """Types compare by their text, so each one that holds an alias may be written out."""
        self._spare_expansion -= aliased.length
        if self._spare_expansion < 0:
            raise self.error(f"in all, type aliases expand to {TOO_LONG}")

    def location_reference(self, name: str, offset: int | None) -> Location:
        target = self.aliases.get(name)
        if isinstance(target, LocationAttr):
            return target.value.named(name)
        reference = LocationReference(name)
        self.location_references.append((reference, offset))
        return reference

    def dialect_term(self, start: int) -> tuple[Term, int]:
        """`!name<...>` or `#name<...>` as written, and its end."""
        end = match_end(_REFERENCE, self.text, start)
        references: list[int] = []
        if self.text.startswith("<", end):
            references, end = lexical.scan_body(self.source, end)
        parts = with_keys(self._body_parts(start, end, references), self.resources)
        return (Type(*parts) if self.text[start] == "!" else Attribute(*parts)), end

    def _body_parts(self, start: int, end: int, references: list[int]) -> Iterator[Part]:
        for reference in references:
            name_end = match_end(_REFERENCE, self.text, reference)
            if (name := self.text[reference:name_end]) in self.aliases and self.text[name_end] != "<":
                if name[0] == "!":
                    self._count_expansion(self.aliases[name])
                yield from (self.text[start:reference], self.aliases[name])
                start = name_end
        yield self.text[start:end]


def _one_line(pieces: list[str]) -> str:
    text = "".join(pieces)
    if '"' in text:
        return text
    return " ".join(text.split()).replace("[ ", "[").replace(" ]", "]").replace("< ", "<").replace(" >", ">")


def parse_term(rule: str, text: str, aliases: Aliases | None = None) -> Term:
    if not isinstance(text, str):
        raise MLIRError(f"expected the text of a {rule}, but got {text!r}")
    cursor = Cursor(Source("<string>", text), aliases or {})
    cursor.resources.borrows = True
    term: Term = cursor.parse(rule)
    if cursor.offset < len(text):
        raise cursor.error(f"unexpected text after the {rule}")
    return term
