"""Where tokens and statements begin and end. Every pattern here runs in linear time."""

from __future__ import annotations

import re
from typing import cast

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Position, Source

_TRIVIA = r"[ \t\r\n\0]*+(?://[^\n]*+[ \t\r\n\0]*+)*+"
_SUFFIX = r"(?:\d++|[A-Za-z$._-][\w$.-]*+)"
_WORD = r"[A-Za-z_][\w$]*+"
_DOTTED = rf"{_WORD}\.[\w$.]*+"
_QUOTED_OP = r'"[^"\n]{1,200}+"\s*+\('
_RESULT = rf"%{_SUFFIX}(?:\s*+:\s*+\d\w*+)?+"
_RESULT_LIST = rf"{_RESULT}(?:{_TRIVIA},{_TRIVIA}{_RESULT})*+"
_RESULTS = rf"{_RESULT_LIST}{_TRIVIA}={_TRIVIA}"
_UNPREFIXED = r"(?:return|call|call_indirect|module|constant|unrealized_conversion_cast)(?![\w$.])"
_LABEL = rf"\^{_SUFFIX}\s*+(?::|\([^\n]*\)\s*+:|\([^^{{]*?\)\s*+:)"

STRING_OR_COMMENT = r'"(?:[^"\\\n]++|\\.)*+"?|//[^\r\n]*+'
CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


class _LazyPattern:
    def __init__(self, text: str) -> None:
        self.pattern = text

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(re.compile(self.pattern, re.ASCII), name)
        return found


def pattern(text: str) -> re.Pattern[str]:
    """Compiled on first use: a small run needs few patterns, and spends much of its time on those."""
    return cast("re.Pattern[str]", _LazyPattern(text))


TRIVIA = pattern(_TRIVIA)
NAME = pattern(r"[A-Za-z_][\w$.]*+")
VALUE = pattern(rf"(%{_SUFFIX}(?:[ \t]*+#\d++)?+)")
"""Within one line."""
HOLE = pattern(rf"(%{_SUFFIX}(?:{_TRIVIA}#\d++)?+|\^{_SUFFIX})")
"""A value or block name: what differs between statements of one shape."""

SURE_START = pattern(rf"{_TRIVIA}(?=\}}|(?:{_RESULTS})?+(?:{_DOTTED}|{_UNPREFIXED}|{_QUOTED_OP})(?!\s*+[=,])|{_LABEL})")
"""Skips to what can only be a new statement, if it begins a line."""
RESULTS = pattern(rf'{_RESULTS}(?=[A-Za-z_"])')
RESULT_LIST = pattern(_RESULT_LIST)
ALIAS_DEFINITION = pattern(rf"([#!][\w$.-]++){_TRIVIA}=(?!=)")

_BODY_MARK = pattern(r'->|[<>()\[\]{}"#!]')
_ELEMENTS_MARK = pattern(r'[>"]|//[^\n]*')
_ESCAPED_STRING = pattern(r'"(?:[^"\\\n]++|\\["\\nt]|\\[0-9A-Fa-f]{2})*+')
_ESCAPE = rb"\\([0-9A-Fa-f]{2}|.)"


def match_end(regex: re.Pattern[str], text: str, start: int) -> int:
    """`start` itself if the pattern does not match there."""
    match = regex.match(text, start)
    return match.end() if match else start


def previous_token_end(text: str, offset: int) -> int:
    """For a diagnostic only: a `//` in a string is taken for a comment."""
    end = offset
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if code := text[start:end].partition("//")[0].rstrip():
            return start + len(code)
        end = start - 1
    return offset


def string_end(source: Source, start: int) -> int:
    text = source.text
    end = text.find('"', start + 1)
    # Most strings have no escapes, and `find` crosses a weight blob far faster than a pattern does.
    if end < 0 or text.find("\\", start, end) >= 0 or text.find("\n", start, end) >= 0:
        end = match_end(_ESCAPED_STRING, text, start)
        if not text.startswith('"', end):
            message = "unknown escape" if text.startswith("\\", end) else "expected '\"'"
            raise MLIRError(f"{message} in string literal", Position(source, end))
    return end + 1


def string_value(literal: str) -> str:
    def unescaped(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)

    if literal.isascii() and "\\" not in literal:
        return literal[1:-1]
    try:
        raw = literal[1:-1].encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise MLIRError("the string is not valid Unicode") from None
    return re.sub(_ESCAPE, unescaped, raw).decode(errors="surrogateescape")


def scan_body(source: Source, start: int) -> tuple[list[int], int]:
    """For the `<...>` of a dialect's type or attribute: where it has a `#` or a `!`, and its end.

    As in MLIR, only strings and `->` hide a bracket. What looks like a comment is the dialect's to read.
    """
    text, opened, references = source.text, [], []
    position = start
    while match := _BODY_MARK.search(text, position):
        mark, position = match[0], match.end()
        if mark == '"':
            position = string_end(source, match.start())
        elif mark in CLOSERS:
            opened.append(mark)
        elif mark in "#!":
            references.append(match.start())
        elif mark != "->":
            if mark != CLOSERS[opened[-1]]:
                break
            opened.pop()
            if not opened:
                return references, position
    raise MLIRError(f"unbalanced '{opened[-1]}' character in pretty dialect name", Position(source, start))


def scan_elements(source: Source, start: int) -> tuple[list[str], int, int]:
    """For the `<...>` of `dense` and its kin: its text before each comment, where the rest starts, and its end."""
    text = source.text
    pieces: list[str] = []
    position = rest = start
    while match := _ELEMENTS_MARK.search(text, position):
        position = match.end()
        if match[0] == '"':
            position = string_end(source, match.start())
        elif match[0] == ">":
            return pieces, rest, position
        else:
            pieces.append(text[rest : match.start()])
            rest = position
    raise MLIRError("expected '>' to end the elements", Position(source, start))
