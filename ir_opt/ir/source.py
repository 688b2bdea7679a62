"""Input text, and positions in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple


class Source:
    """A file's text, or the chunk of it that starts on `first_line`."""

    def __init__(self, name: str, text: str, first_line: int = 1, chunk_count: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line
        self.chunk_count = chunk_count
        """Of the whole file. They share what a file is allowed beyond its size."""

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]


class Position(NamedTuple):
    source: Source
    offset: int

    @property
    def line(self) -> int:
        return self.source.first_line + self._line_index

    @property
    def column(self) -> int:
        return self.offset - self._line_start + 1

    def surroundings(self, width: int) -> tuple[str, str]:
        """The text of its line before it and from it on, each cut to `width` characters."""
        text, offset = self.source.text, self.offset
        return text[max(self._line_start, offset - width) : offset], text[offset : offset + width].partition("\n")[0]

    @property
    def _line_start(self) -> int:
        return self.source.line_starts[self._line_index]

    @property
    def _line_index(self) -> int:
        return bisect_right(self.source.line_starts, self.offset) - 1

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"
