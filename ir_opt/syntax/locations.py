"""Reads the locations that compilers write, which are too many to give each to Lark.

Only canonical spellings that nest one level are matched here. Lark reads the rest, to the same terms.
"""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.ir.locations import FileLocation, Location
from ir_opt.ir.term import Part
from ir_opt.syntax.lexical import pattern

_STRING = r'"[ !#-\[\]-~]*+"'
_ALIAS = r"#[\w$-]++"
_FILE = rf"{_STRING}:\d{{1,9}}+:\d{{1,9}}+(?: to \d{{0,9}}+:\d{{1,9}}+)?+"
_LEAF = rf"(?>{_ALIAS}|{_FILE}|{_STRING}|unknown)"
_BALANCED = r'(?:[^"()/\n]++|"(?:[^"\\\n]++|\\.)*+"|\(' * 6 + r"\))*+" * 6
"""Text whose parentheses pair up, to a depth that serves most call stacks."""

WRITTEN = pattern(rf" loc\(({_ALIAS}|{_BALANCED})\)")
"""What may be a location, and the text between its parentheses."""
DEFINITION = pattern(rf"({_ALIAS}) = loc\((?:({_FILE})|({_BALANCED}))\)\n")
_ONE_LEAF = pattern(f"({_LEAF})")
_FLAT = pattern(rf"{_STRING}\({_LEAF}\)|callsite\({_LEAF} at {_LEAF}\)|fused\[{_LEAF}(?:, {_LEAF})*+\]")


def usual_location(text: str, offset: int, by_alias: Callable[[str, int], Location]) -> Location | None:
    """From what stands between the parentheses, at `offset`. None if Lark must read it."""
    if _ONE_LEAF.fullmatch(text):
        return _leaf(text, offset, by_alias)
    if not _FLAT.fullmatch(text):
        return None
    parts: list[Part] = []
    for number, piece in enumerate(_ONE_LEAF.split(text)):
        parts.append(_leaf(piece, offset, by_alias) if number % 2 else piece)
        offset += len(piece)
    return Location(*parts)


def _leaf(text: str, offset: int, by_alias: Callable[[str, int], Location]) -> Location:
    if text[0] == "#":
        return by_alias(text, offset)
    return FileLocation(text) if text[-1].isdigit() else Location(text)
