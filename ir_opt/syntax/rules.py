"""Has Lark parse a rule of `statement.lark` at a cursor.

Lark lexes nothing. The terminals are matched here, and only those that the parser can take next are tried.
"""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any

from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_parser_state import ParserState

from ir_opt.ir.diagnostics import MLIRError, note
from ir_opt.ir.limits import MAX_DEPTH
from ir_opt.ir.source import Position, Source
from ir_opt.ir.term import Excerpt, Text
from ir_opt.syntax import lexical
from ir_opt.syntax.actions import Actions, FaultAtNextToken
from ir_opt.syntax.lexical import TRIVIA, pattern
from ir_opt.syntax.tables import Parser, Token, on_children

if TYPE_CHECKING:
    from ir_opt.syntax.cursor import Cursor

_MAX_OPEN_TOKENS = 8 * MAX_DEPTH
_LONG_BLOB = 1 << 14
_LITERAL = pattern(rf"([A-Za-z_][\w$.]*+|->|.|){TRIVIA.pattern}")
_PLAIN_TERMINALS = frozenset(("INTEGER", "NAME", "SCALAR_TYPE", "DIMENSIONS"))
_EXPECTATIONS = {
    "UNIT": "attribute value",
    "MEMREF": "non-function type",
    "CALLSITE": "location instance",
    "VALUE": "SSA operand",
    "BLOCK": "block name",
    "NAME": "a name",
    "INTEGER": "an integer",
}
"""What an error says was expected, by a terminal that could have come."""


def _token(kind: str, text: str) -> Token:
    token = Token(text)
    token.type, token.value = kind, text
    return token


_END = _token("$END", "")


class _Grammar(Parser):
    def __init__(self, actions: type) -> None:
        super().__init__("statement", functools.partial(on_children, actions()))
        self.states = self.tables.states
        self.literal_tokens = {text: _token(name, text) for text, name in self.tables.literals.items()}
        self._patterns_by_state: dict[int, list[tuple[str, re.Pattern[str]]]] = {}
        self._compiled = {name: pattern(text) for name, text in self.tables.patterns.items()}

    def pattern_at(self, text: str, start: int, state: int) -> Token | None:
        patterns = self._patterns_by_state.get(state)
        if patterns is None:
            patterns = [(name, regex) for name, regex in self._compiled.items() if name in self.states[state]]
            self._patterns_by_state[state] = patterns
        for name, regex in patterns:
            if match := regex.match(text, start):
                token = _token(name, match[0])
                token.offset = start
                return token
        return None

    def expectation(self, state: ParserState[Any]) -> str:
        choices = {name for name in self.states[state.position] if _takes(state, name)}
        literals = sorted(f"'{text}'" for text, name in self.tables.literals.items() if name in choices)
        return next((text for name, text in _EXPECTATIONS.items() if name in choices), " or ".join(literals[:4]))


_grammar = functools.cache(_Grammar)


def parse_rule(cursor: Cursor, rule: str, actions: type = Actions) -> Any:
    """Reads the longest text that fits the rule. The error of an action is put at the start of that text."""
    start = cursor.offset
    grammar = _grammar(actions)
    state = grammar.start(rule)
    try:
        _feed_tokens(cursor, grammar, state)
        if not _takes(state, "$END"):
            raise cursor.expected(grammar.expectation(state) or rule)
        return state.feed_token(_END, is_end=True)
    except FaultAtNextToken as error:
        culprit = note("the value is here", Position(cursor.source, start))
        raise MLIRError(str(error), Position(cursor.source, cursor.offset), culprit) from None
    except MLIRError as error:
        raise (error if error.diagnostic.position else cursor.error(error.diagnostic.message, start)) from None


def _feed_tokens(cursor: Cursor, grammar: _Grammar, state: Any) -> None:
    """Up to the first that the parser cannot take."""
    table, stack, text = grammar.states, state.state_stack, cursor.text
    while len(stack) <= _MAX_OPEN_TOKENS:
        choices = table[stack[-1]]
        word: Any = _LITERAL.match(text, cursor.offset)
        token = literal = grammar.literal_tokens.get(word[1])
        if literal is None or literal.type not in choices or "RELATION" in choices:  # `>=` begins with a literal.
            token = grammar.pattern_at(text, cursor.offset, stack[-1]) or literal
        if token is None or token.type not in choices:
            return
        if choices[token.type][0] is not Shift and not _takes(state, token.type):
            return
        if token is literal:
            if token.type == "LOC":
                cursor.location_starts.add(cursor.offset)
            state.feed_token(token)
            cursor.last_end, cursor.offset = word.end(1), word.end()
        else:
            end = _complete(cursor, token)
            state.feed_token(token)
            cursor.seek(end)
    raise cursor.error(f"types and attributes nest at most {MAX_DEPTH} deep")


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


def _complete(cursor: Cursor, token: Token) -> int:
    """Gives the token its meaning as its value, and returns its end."""
    kind, text, start = token.type, token.value, cursor.offset
    end = start + len(text)
    if kind in _PLAIN_TERMINALS:
        return end
    if kind in ("VALUE", "BLOCK"):
        token.value = len(cursor.holes)
        cursor.holes.append(text)
    elif kind == "SYMBOL" and text != "@":
        token.value = text[1:]
    elif kind in ("STRING", "SYMBOL"):
        quote = start + (kind == "SYMBOL")
        end = lexical.string_end(cursor.source, quote)
        token.value = lexical.string_value(cursor.text[quote:end])
    elif kind == "ELEMENTS_KIND":
        token.value = cursor.file.resources
    elif kind == "BODY":
        token.value, end = _elements(cursor.source, start)
    elif kind in ("DIALECT_TYPE", "DIALECT_ATTRIBUTE"):
        token.value, end = cursor.file.dialect_term(start)
    elif kind == "LOCATION_ALIAS":
        token.value = cursor.file.location(text, start)
    elif kind in ("TYPE_ALIAS", "ATTRIBUTE_ALIAS"):
        token.value = cursor.file.alias(text, start)
    return end


def _elements(source: Source, start: int) -> tuple[Text, int]:
    """The `<...>` without its comments, on one line unless it has a string, and its end."""
    pieces, rest, end = lexical.scan_elements(source, start)
    if not pieces and end - start > _LONG_BLOB and source.text.find('"', start, end) >= 0:
        return Excerpt(source.text, start, end), end
    text = "".join([*pieces, source.text[rest:end]])
    if '"' not in text:
        text = " ".join(text.split()).replace("[ ", "[").replace(" ]", "]").replace("< ", "<").replace(" >", ">")
    return text, end
