"""Reads the input, and cuts it into chunks. `-` is standard input."""

from __future__ import annotations

import contextlib
import mmap
import re
from typing import BinaryIO

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Source
from ir_opt.syntax.decoding import decode

_STDIN = 0


def read_source(path: str) -> Source:
    name = "<stdin>" if path == "-" else path
    try:
        with open(_STDIN if path == "-" else path, "rb", closefd=path != "-") as file, _contents(file) as data:
            return Source(name, decode(data, name))
    except OSError as error:
        raise MLIRError(f"cannot open input file '{name}': {error.strerror}") from None


def _contents(file: BinaryIO) -> contextlib.AbstractContextManager[bytes | mmap.mmap]:
    """A mapping spares a copy of the weights. Pipes and empty files have none."""
    with contextlib.suppress(OSError, ValueError):
        if file.tell() == 0:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return contextlib.nullcontext(file.read())


def split_source(source: Source, marker: str) -> list[Source]:
    """A longer rule of dashes than the marker's is just a comment."""
    chunks = []
    line = source.first_line
    texts = re.split(f"{re.escape(marker)}(?!{re.escape(marker[-1])})", source.text)
    for text in texts:
        chunks.append(Source(source.name, text, line, chunk_count=len(texts)))
        line += text.count("\n") + marker.count("\n")
    return chunks
