"""Messages about the IR, and the exception that carries one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from ir_opt.ir.source import Position

Severity = Literal["error", "warning", "remark", "note"]

_EXCERPT_WIDTH = 200


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    position: Position | None = None
    notes: tuple[Diagnostic, ...] = ()
    snippet: tuple[str, ...] = ()
    """Lines for the user to copy, which follow the message."""

    def render(self, style: Callable[[str, str], str] = lambda role, text: text) -> str:
        """`style` dresses up a piece of text by its role: a severity, "place" or "caret"."""
        place = style("place", f"{printable(str(self.position))}: ") if self.position else ""
        # Indented, what follows a newline in a name cannot pass for another diagnostic.
        message = "\n  ".join(map(printable, self.message.split("\n")))
        lines = [f"{place}{style(self.severity, f'{self.severity}:')} {message}", *map(printable, self.snippet)]
        if self.position:
            excerpt, indent = _excerpt(self.position)
            lines += [excerpt, indent + style("caret", "^") + _hidden_character(self.position)]
        return "\n".join([*lines, *(note.render(style) for note in self.notes)])


DiagnosticHandler = Callable[[Diagnostic], None]


def valid_unicode(text: str) -> str:
    r"""Surrogates stand for bytes that were not decoded. Those that are no UTF-8 either are written as `\xff`."""
    return re.sub(
        "[\udc80-\udcff]+", lambda run: run[0].encode(errors="surrogateescape").decode(errors="backslashreplace"), text
    )


def printable(text: str) -> str:
    """With an escape for each character that a terminal or a file format might act on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in valid_unicode(text))


def _excerpt(position: Position) -> tuple[str, str]:
    """The source line, cut down if it is long, and the blanks that reach the column."""
    before, after = position.surroundings(_EXCERPT_WIDTH + 1)
    if len(before) > _EXCERPT_WIDTH:
        before = "..." + before[-_EXCERPT_WIDTH:]
    if len(after) > _EXCERPT_WIDTH:
        after = after[:-1] + "..."
    shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in before + after)
    return shown, "".join(c if c == "\t" else " " for c in before)


def _hidden_character(position: Position) -> str:
    """Names the one at the caret, if the excerpt could not show it."""
    found = position.source.text[position.offset : position.offset + 1]
    if found.isprintable() or found in "\t\r\n":
        return ""
    if found == "\x1b":
        return " (the start of a terminal's colour code)"
    from unicodedata import name

    return f" ({name(found, printable(found)).lower()})"


def note(message: str, position: Position | None) -> Diagnostic:
    return Diagnostic("note", message, position)


class MLIRError(Exception):
    """Bad input, invalid IR or a misuse of the API."""

    def __init__(self, message: str, position: Position | None = None, *notes: Diagnostic) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", message, position, notes)

    def __str__(self) -> str:
        text = self.diagnostic.render()
        return text if self.diagnostic.position else text.removeprefix("error: ")
