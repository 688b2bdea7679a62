"""Lark's LALR parsers, started from tables that ship beside the grammars.

Building the tables outlasts a small run, so `make_tables.py` writes them ahead of time, as plain JSON.
"""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from lark.grammar import NonTerminal
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_parser_state import ParseConf, ParserState

Callback = Callable[[list[Any]], Any]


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


class Rule:
    """What the parser reads of a `lark.grammar.Rule`, which is slow to hash, and what its action takes."""

    def __init__(
        self, origin: str, expansion: str, action: str | None, children: list[int], spliced: list[int]
    ) -> None:
        self.origin = NonTerminal(origin)
        self.expansion = expansion.split()
        self.action = action
        """Its name. The rules that Lark adds for `*` have none, and make a list."""
        self.children = children
        """The places of the symbols that the action takes, with -1 for an absent `[option]`."""
        self.spliced = spliced
        """Those of the places that hold a list made for a `*`."""


class _Tables:
    def __init__(self, grammar: str) -> None:
        tables = json.loads(read_grammar_file(f"{grammar}.json"))
        self.literals: dict[str, str] = tables["literals"]
        """The name of the terminal that each text is."""
        self.patterns: dict[str, str] = tables["patterns"]
        """The other terminals, the highest priority first."""
        self.rules = [Rule(*fields) for fields in tables["rules"]]
        self.states: dict[int, dict[str, Any]] = {}
        for number, (shifts, reductions) in enumerate(tables["states"]):
            row = self.states[number] = {symbol: (Shift, target) for symbol, target in shifts.items()}
            for rule, terminals in reductions:
                row |= dict.fromkeys(terminals.split(), (Reduce, self.rules[rule]))
        self.for_lark = IntParseTable(self.states, tables["starts"], tables["ends"])  # type: ignore[no-untyped-call]


_tables = functools.cache(_Tables)


class Parser:
    def __init__(self, grammar: str, callback_of: Callable[[Rule], Callback]) -> None:
        """A rule's callback runs on its symbols as the rule is reduced: no tree is built."""
        self.tables = _tables(grammar)
        table = self.tables.for_lark
        callbacks: Any = {rule: callback_of(rule) for rule in self.tables.rules}
        self._configurations = {start: ParseConf(table, callbacks, start) for start in table.start_states}

    def start(self, rule: str) -> Any:
        """A `ParserState`. It has no lexer: the caller feeds it tokens."""
        return ParserState(self._configurations[rule], None)  # type: ignore[arg-type]


def on_children(actions: object, rule: Rule) -> Callback:
    """Calls the rule's method of `actions` as Lark would call that of a transformer."""
    children, spliced = rule.children, rule.spliced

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

    if rule.action is None:
        return collect
    action = getattr(actions, rule.action)
    if len(children) == 1 and children[0] >= 0 and not spliced:
        only = children[0]
        return itemgetter(only) if action is unchanged else lambda symbols: action(symbols[only])
    if len(children) > 1 and min(children) >= 0 and not spliced:
        pick = itemgetter(*children)
        return lambda symbols: action(*pick(symbols))
    return lambda symbols: action(*collect(symbols))


def on_last_token(actions: object, rule: Rule) -> Callback:
    """Calls the rule's method of `actions` with the value of its last symbol."""
    action = getattr(actions, str(rule.action))
    return lambda symbols: action(symbols[-1].value)


def unchanged(child: Any) -> Any:
    """The action of a `?rule` that has one child."""
    return child
