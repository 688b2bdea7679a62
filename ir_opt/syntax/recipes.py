"""Types and attributes that differ only in their numbers are parsed once.

Lark's parse of one of them is recorded as a recipe: the calls of the actions, with the numbers left open. A number
is left open only if it was a whole token, so any other of its kind gives the same tokens, and so the same calls.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from ir_opt.syntax.actions import Actions
from ir_opt.syntax.lexical import pattern
from ir_opt.syntax.tables import Token, unchanged

_KINDS = "DIMENSIONS", "FLOAT", "INTEGER"
_NUMBER = pattern(r"(?=[\d?])(?<![\w$.])(?:((?:\d++x|\?x)++)|(\d++\.\d*+(?:[eE][-+]?\d++)?+)|(\d++)(?![\w.]))")
_STRIDE = len(_KINDS) + 1

Parts = Sequence[str | None]
"""Text, then a place for each kind of number, of which one is filled, then text again, and so on."""
Recipe = Callable[[Parts], Any]


def split(text: str) -> tuple[Parts, tuple[object, ...]]:
    """Its parts, and the key that it shares with all texts that have the same recipe."""
    parts = _NUMBER.split(text)
    return parts, (*parts[::_STRIDE], *map(bool, parts))


class _Call(NamedTuple):
    action: Callable[..., Any]
    arguments: tuple[Any, ...]


class Recorder:
    """In place of `Actions`: builds a tree of the calls."""

    unchanged = staticmethod(unchanged)

    def __getattr__(self, rule: str) -> Callable[..., _Call]:
        action = getattr(Actions(), rule)
        return lambda *arguments: _Call(action, arguments)


def recipe(recorded: Any, parts: Parts, start: int) -> Recipe | None:
    """From the recorded parse of a text that starts at `start`. None if one of its numbers is no token."""
    places: dict[tuple[int, str, str], int] = {}
    for place, part in enumerate(parts):
        if part and place % _STRIDE:
            places[start, _KINDS[place % _STRIDE - 1], part] = place
        start += len(part or "")

    def compiled(node: Any) -> tuple[Recipe | None, Any]:
        """How to compute the node, or else its value, which is the same for all numbers."""
        if isinstance(node, Token) and (place := places.pop((node.offset, node.type, node), None)):
            return itemgetter(place), None
        if not isinstance(node, _Call):
            return None, node
        action, arguments = node.action, [compiled(argument) for argument in node.arguments]
        constants = [value for _, value in arguments]
        varying = [(place, compute) for place, (compute, _) in enumerate(arguments) if compute]
        if not varying:
            return None, action(*constants)

        def call(parts: Parts) -> Any:
            values = constants.copy()
            for place, compute in varying:
                values[place] = compute(parts)
            return action(*values)

        return call, None

    whole, _ = compiled(recorded)
    return None if places else whole
