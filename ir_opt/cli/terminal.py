"""Standard error: diagnostics, dumps and reports, and on a terminal colours and a line of progress."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from typing import Self

import click

from ir_opt.cli.outputs import STDERR, write_pieces
from ir_opt.ir.diagnostics import Diagnostic
from ir_opt.ir.term import Text

_COLOURS = {"error": "red", "warning": "magenta", "remark": "blue", "note": "cyan", "caret": "green"}
_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.25
_ERASE_LINE = "\r\x1b[K"


class Terminal:
    """Inside `with`, a long run shows its `activity` on a line that anything else printed erases."""

    def __init__(self) -> None:
        self.activity = ""
        """Empty while there is nothing to show."""
        self._is_terminal = os.isatty(STDERR) and os.environ.get("TERM") != "dumb"
        self._has_colour = self._is_terminal and not os.environ.get("NO_COLOR")
        self._shows_progress = False
        self._lock = threading.RLock()
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        if self._is_terminal:
            threading.Thread(target=self._show_progress, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self.rest()

    def rest(self) -> None:
        """Takes the progress line away until there is another activity."""
        self.activity = ""
        self.write()

    def show(self, diagnostic: Diagnostic) -> None:
        program = "" if diagnostic.position else self._style("place", "ir-opt: ")
        self.write(program, diagnostic.render(self._style), "\n")

    def write(self, *pieces: Text) -> None:
        # With stderr closed or full there is nowhere left to complain, and the output still counts.
        with self._lock, contextlib.suppress(OSError), open(STDERR, "wb", closefd=False) as stream:
            write_pieces(stream, (_ERASE_LINE, *pieces) if self._shows_progress else pieces)
            self._shows_progress = False

    def _style(self, role: str, text: str) -> str:
        return click.style(text, fg=_COLOURS.get(role), bold=True) if self._has_colour else text

    def _show_progress(self) -> None:
        start = time.monotonic()
        pause = _QUIET_SECONDS
        while not self._finished.wait(pause):
            pause = _TICK_SECONDS
            with self._lock, contextlib.suppress(OSError):
                if self.activity:
                    line = f"ir-opt: {time.monotonic() - start:.0f} s, {self.activity}"
                    # A line that wrapped could not be erased.
                    self.write(line[: (os.get_terminal_size(STDERR).columns or 80) - 1])
                    self._shows_progress = True
