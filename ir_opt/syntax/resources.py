"""Reads resource keys, and the entries of `{-# ... #-}`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ir_opt.ir.resources import Blob, ResourceTable
from ir_opt.ir.source import Source
from ir_opt.ir.term import Part, Term
from ir_opt.syntax import lexical
from ir_opt.syntax.lexical import pattern

KEYWORD = "dense_resource"

_TRIVIA = lexical.TRIVIA.pattern
_KEY = r'[A-Za-z_][\w$.]*+|"(?:[^"\\\n]|\\.)*+"'
_MENTION = pattern(rf"{KEYWORD}{_TRIVIA}<{_TRIVIA}({_KEY}){_TRIVIA}>")
_MENTION_OR_STRING = pattern(rf'(?<![\w$.]){_MENTION.pattern}|"(?:[^"\\]++|\\.)*+"')
_SECTION_TOKEN = pattern(r'\{-#|#-\}|[{}:"]|[\w$.]++')


def mention_at(text: str, start: int, table: ResourceTable) -> tuple[Term, int] | None:
    """The `dense_resource<key>` that starts here, and its end."""
    match = _MENTION.match(text, start)
    return (Term(f"{KEYWORD}<", table.name(_unquoted(match[1])), ">"), match.end()) if match else None


def with_keys(parts: Iterable[Part], table: ResourceTable) -> Iterator[Part]:
    """The same text, in which the key of each `dense_resource<key>` is a part of its own."""
    for part in parts:
        if isinstance(part, str) and KEYWORD in part:
            start = 0
            for match in _MENTION_OR_STRING.finditer(part):
                if match[1]:
                    yield from (part[start : match.start(1)], table.name(_unquoted(match[1])))
                    start = match.end(1)
            yield part[start:]
        else:
            yield part


def _unquoted(key: str) -> str:
    return lexical.string_value(key) if key[0] == '"' else key


def parse_entries(pieces: Sequence[str]) -> dict[tuple[str, ...], Blob]:
    """Of sections that the scanner has accepted. As in mlir-opt, the last entry for a key wins."""
    entries: dict[tuple[str, ...], Blob] = {}
    path: list[str] = []
    key, is_value = "", False
    for text, start, end in _section_tokens(pieces):
        first = text[start]
        if text.startswith(("{-#", "#-}"), start):
            path.clear()
        elif first == "{":
            path.append(key)
        elif first == "}":
            del path[-1:]
        elif first != ":" and is_value:
            entries[*path[-2:], key] = Blob(text, start, end)
        elif first != ":":
            key = _unquoted(text[start:end])
        is_value = first == ":"
    return entries


def _section_tokens(pieces: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    for text in pieces:
        source, end = Source("<resources>", text), 0
        while token := _SECTION_TOKEN.search(text, end):
            end = lexical.string_end(source, token.start()) if token[0] == '"' else token.end()
            yield text, token.start(), end
