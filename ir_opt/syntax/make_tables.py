"""Has Lark build the LALR tables. After a change to a grammar, run `python -m ir_opt.syntax.make_tables grammar`."""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from lark import Lark
from lark.grammar import Rule
from lark.parse_tree_builder import maybe_create_child_filter
from lark.parsers.lalr_analysis import Shift

from ir_opt.syntax.tables import read_grammar_file

STARTS = {
    "module": "start",
    "statement": "type attribute dictionary location elements subscripts results generic_head generic_tail label",
}


def tables_text(grammar: str) -> str:
    """JSON, with one rule or state a line."""
    sections = []
    for name, section in _tables(grammar).items():
        rows = ",\n".join(map(json.dumps, section))
        sections.append(f'"{name}": ' + (f"[\n{rows}\n]" if isinstance(section, list) else json.dumps(section)))
    return "{\n" + ",\n".join(sections) + "\n}\n"


def _tables(grammar: str) -> dict[str, Any]:
    starts = STARTS[grammar].split()
    lark: Any = Lark(read_grammar_file(f"{grammar}.lark").decode(), parser="lalr", start=starts)
    table = lark.parse_interactive("", starts[0]).parser_state.parse_conf.parse_table
    terminals = sorted(lark.terminals, key=lambda terminal: -terminal.priority)

    # Lark numbers the states differently in each process. Here they go in the order in which they are reached.
    order = [table.start_states[start] for start in starts]
    states = []
    for state in order:
        shifts, reductions = {}, defaultdict(list)
        for symbol, (action, target) in sorted(table.states[state].items()):
            if action is Shift:
                order += [] if target in order else [target]
                shifts[symbol] = order.index(target)
            else:
                reductions[lark.rules.index(target)].append(symbol)
        states.append([shifts, [[rule, " ".join(symbols)] for rule, symbols in reductions.items()]])
    return {
        "literals": {t.pattern.value: t.name for t in terminals if t.pattern.type == "str"},
        "patterns": {t.name: t.pattern.value for t in terminals if t.pattern.type == "re"},
        "starts": {start: order.index(table.start_states[start]) for start in starts},
        "ends": {start: order.index(table.end_states[start]) for start in starts},
        "rules": [_rule(rule) for rule in lark.rules],
        "states": states,
    }


def _rule(rule: Rule) -> list[Any]:
    """The arguments of `tables.Rule`."""
    children: list[int] = list(range(len(rule.expansion)))
    spliced: list[int] = []
    if child_filter := maybe_create_child_filter(rule.expansion, False, False, list(rule.options.empty_indices)):
        shaped = child_filter(None)
        children = []
        for place, is_list, *absent in shaped.to_include:
            children += [*[-1] * sum(absent), place]
            spliced += [place] * is_list
        children += [-1] * getattr(shaped, "append_none", 0)
    name = rule.origin.name
    action = rule.alias or (None if name.startswith("_") else name)
    if rule.options.expand1 and not rule.alias and len(children) == 1:
        action = "unchanged"
    return [name, " ".join(symbol.name for symbol in rule.expansion), action, children, spliced]


if __name__ == "__main__":
    for name in STARTS:
        Path(sys.argv[1], f"{name}.json").write_text(tables_text(name))
