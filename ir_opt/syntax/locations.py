"""Reads the locations that compilers write, which are too many to give each to Lark.

Only canonical spellings that nest one level are matched here. Lark reads the rest, to the same terms.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from ir_opt.ir.locations import FileLocation, Location
from ir_opt.ir.term import Part
from ir_opt.syntax.lexical import pattern

_STRING = r'"[ !#-\[\]-~]*+"'
_ALIAS = r"#[\w$-]++"
_FILE = rf"{_STRING}:\d{{1,9}}+:\d{{1,9}}+(?: to \d{{0,9}}+:\d{{1,9}}+)?+"
_LEAF = rf"(?>{_ALIAS}|{_FILE}|{_STRING}|unknown)"
_MOST_PARENTHESES = 6


class Patterns:
    """Compiled only for a text that has locations."""

    def __init__(self) -> None:
        balanced = ""
        for _ in range(_MOST_PARENTHESES):
            balanced = rf'(?:[^"()/\n]++|"(?:[^"\\\n]++|\\.)*+"|\({balanced}\))*+'
        self.written = pattern(rf" loc\(({_ALIAS}|{balanced})\)")
        """What may be a location, and the text between its parentheses."""
        self.definition = pattern(rf"({_ALIAS}) = loc\((?:({_FILE})|({balanced}))\)\n")
        self.leaf = pattern(f"({_LEAF})")
        self.flat = pattern(rf"{_STRING}\({_LEAF}\)|callsite\({_LEAF} at {_LEAF}\)|fused\[{_LEAF}(?:, {_LEAF})*+\]")


patterns = functools.cache(Patterns)


def usual_location(text: str, offset: int, by_alias: Callable[[str, int], Location]) -> Location | None:
    """From what stands between the parentheses, at `offset`. None if Lark must read it."""
    leaf: re.Pattern[str] = patterns().leaf
    if leaf.fullmatch(text):
        return _leaf(text, offset, by_alias)
    if not patterns().flat.fullmatch(text):
        return None
    parts: list[Part] = []
    for number, piece in enumerate(leaf.split(text)):
        parts.append(_leaf(piece, offset, by_alias) if number % 2 else piece)
        offset += len(piece)
    return Location(*parts)


def _leaf(text: str, offset: int, by_alias: Callable[[str, int], Location]) -> Location:
    if text[0] == "#":
        return by_alias(text, offset)
    return FileLocation(text) if text[-1].isdigit() else Location(text)
