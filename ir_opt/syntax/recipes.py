"""Types and attributes that are written alike, or differ only in their numbers, are parsed once.

Lark's parse of one of them is recorded as a recipe: the calls of the actions, with the numbers left open. A number
is left open only if it was a whole token, so any other of its kind gives the same tokens, and so the same calls.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.term import Term
from ir_opt.syntax.actions import Actions
from ir_opt.syntax.lexical import pattern
from ir_opt.syntax.rules import parse_rule
from ir_opt.syntax.tables import Token, unchanged

if TYPE_CHECKING:
    from ir_opt.syntax.cursor import Cursor

_PARSES_BEFORE_RECIPE = 8
_KINDS = "DIMENSIONS", "FLOAT", "INTEGER"
_NUMBER = pattern(r"(?=[\d?])(?<![\w$.])(?:((?:\d++x|\?x)++)|(\d++\.\d*+(?:[eE][-+]?\d++)?+)|(\d++)(?![\w.]))")
_STRIDE = len(_KINDS) + 1

Parts = Sequence[str | None]
"""Text, then a place for each kind of number, of which one is filled, then text again, and so on."""
Recipe = Callable[[Parts], Term]


class TermCache(dict[str, Term]):
    """The terms of one file, by their text."""

    def __init__(self) -> None:
        self._recipes: dict[object, Recipe] = {}
        self._parses: Counter[object] = Counter()
        """How often Lark has parsed a text with each key."""

    def from_recipe(self, text: str) -> Term | None:
        """None also for a fault, since Lark's parse tells where it is."""
        parts, key = _split(text)
        if key not in self._recipes:
            return None
        try:
            term = self[text] = self._recipes[key](parts)
        except MLIRError:
            return None
        return term

    def parse(self, cursor: Cursor, rule: str, text: str) -> Term:
        """Has Lark read the term at the cursor, and learns from it if it turns out to be just `text`."""
        start = cursor.offset
        term: Term = parse_rule(cursor, rule)
        if cursor.last_end != start + len(text):
            return term
        self[text] = term
        parts, key = _split(text)
        self._parses[key] += 1
        # An alias of a type is left to Lark's parse, which keeps the sum of their sizes.
        if self._parses[key] == _PARSES_BEFORE_RECIPE and "!" not in text:
            cursor.seek(start)
            if recipe := _recipe(parse_rule(cursor, rule, _Recorder), parts, start):
                self._recipes[key] = recipe
        return term


def _split(text: str) -> tuple[Parts, tuple[object, ...]]:
    """Its parts, and the key that it shares with all texts that have the same recipe."""
    parts = _NUMBER.split(text)
    return parts, (*parts[::_STRIDE], *map(bool, parts))


class _Call(NamedTuple):
    action: Callable[..., Any]
    arguments: tuple[Any, ...]


class _Recorder:
    """In place of `Actions`: builds a tree of the calls."""

    unchanged = staticmethod(unchanged)

    def __getattr__(self, rule: str) -> Callable[..., _Call]:
        action = getattr(Actions(), rule)
        return lambda *arguments: _Call(action, arguments)


def _recipe(recorded: Any, parts: Parts, start: int) -> Recipe | None:
    """From the recorded parse of a text that starts at `start`. None if one of its numbers is no token."""
    places: dict[tuple[int, str, str], int] = {}
    for place, part in enumerate(parts):
        if part and place % _STRIDE:
            places[start, _KINDS[place % _STRIDE - 1], part] = place
        start += len(part or "")

    def compiled(node: Any) -> tuple[Recipe | None, Any]:
        """How to compute the node, or else its value, which is the same for all numbers."""
        if isinstance(node, Token) and (number := places.pop((node.offset, node.type, node), None)):
            return itemgetter(number), None
        if not isinstance(node, _Call):
            return None, node
        action, arguments = node.action, [compiled(argument) for argument in node.arguments]
        constants = [value for _, value in arguments]
        varying = [(place, compute) for place, (compute, _) in enumerate(arguments) if compute]
        if not varying:
            return None, action(*constants)
        if len(varying) == 1:
            ((place, only),) = varying
            before, after = constants[:place], constants[place + 1 :]
            return lambda parts: action(*before, only(parts), *after), None

        def call(parts: Parts) -> Any:
            values = constants.copy()
            for place, compute in varying:
                values[place] = compute(parts)
            return action(*values)

        return call, None

    whole, _ = compiled(recorded)
    return None if places else whole
