"""Lark's LALR parsers, started from tables that ship beside the grammars.

Building the tables outlasts a small run, so `make_tables.py` writes them ahead of time, as plain JSON.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from lark.grammar import NonTerminal
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_parser_state import ParseConf, ParserState

_Callback = Callable[[list[Any]], Any]


def read_grammar_file(name: str) -> bytes:
    """`grammar/` is inside the package once that is installed, and beside it in a clone."""
    read: Callable[[str], bytes] = globals()["__loader__"].get_data  # Unlike `open`, it reads from an archive too.
    package = os.path.dirname(os.path.dirname(__file__))
    try:
        return read(os.path.join(package, "grammar", name))
    except OSError:
        return read(os.path.join(os.path.dirname(package), "grammar", name))


class Token(str):
    """Its text. `value` is its meaning."""

    type: str
    value: Any
    offset = -1
    """Set only if its terminal is a pattern."""


class _Rule:
    """What the parser reads of a `lark.grammar.Rule`, which is slow to hash."""

    def __init__(self, origin: str, expansion: Sequence[str]) -> None:
        self.origin = NonTerminal(origin)
        self.expansion = expansion


class Parser:
    def __init__(self, grammar: str, actions: object) -> None:
        """`actions` has a method for each rule, which runs as the rule is reduced: no tree is built."""
        tables = json.loads(read_grammar_file(f"{grammar}.json"))
        self.literals: dict[str, str] = tables["literals"]
        """The name of the terminal that each text is."""
        self.patterns: dict[str, str] = tables["patterns"]
        """The other terminals, the highest priority first."""
        rules = [_Rule(origin, expansion.split()) for origin, expansion, *_ in tables["rules"]]
        callbacks: Any = {
            rule: _callback(action and getattr(actions, action), children, spliced)
            for rule, (_, _, action, children, spliced) in zip(rules, tables["rules"], strict=True)
        }
        self.states: dict[int, dict[str, Any]] = {}
        for number, (shifts, reductions) in enumerate(tables["states"]):
            row = self.states[number] = {symbol: (Shift, target) for symbol, target in shifts.items()}
            for rule, terminals in reductions:
                row |= dict.fromkeys(terminals.split(), (Reduce, rules[rule]))
        table = IntParseTable(self.states, tables["starts"], tables["ends"])  # type: ignore[no-untyped-call]
        self._configurations = {rule: ParseConf(table, callbacks, rule) for rule in tables["starts"]}

    def start(self, rule: str) -> Any:
        """A `ParserState`. It has no lexer: the caller feeds it tokens."""
        return ParserState(self._configurations[rule], None)  # type: ignore[arg-type]


def _callback(action: Callable[..., Any] | None, children: Sequence[int], spliced: Sequence[int]) -> _Callback:
    """Calls the action on the symbols at `children`, of which -1 is an absent `[option]`.

    Those at `spliced` are lists, made by the rules that Lark adds for `*`, which have no action.
    """

    def collect(symbols: list[Any]) -> list[Any]:
        symbols.append(None)
        items: list[Any] = []
        for place in children:
            if place not in spliced:
                items.append(symbols[place])
            elif items:
                items += symbols[place]
            else:
                items = symbols[place]  # Not a copy, which would make a long list quadratic.
        return items

    if action is None:
        return collect
    if len(children) == 1 and children[0] >= 0 and not spliced:
        only = children[0]
        return itemgetter(only) if action is unchanged else lambda symbols: action(symbols[only])
    if len(children) > 1 and min(children) >= 0 and not spliced:
        pick = itemgetter(*children)
        return lambda symbols: action(*pick(symbols))
    return lambda symbols: action(*collect(symbols))


def unchanged(child: Any) -> Any:
    """The action of a `?rule` that has one child."""
    return child
