"""From a file as it was saved to the text that the scanner reads."""

from __future__ import annotations

import codecs
import re
from mmap import mmap

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Position, Source

_BYTECODE_MAGIC = b"ML\xefR"
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_RARE_SPACE = {"\r": "\n", "\0": " "}
_STRING_COMMENT_OR_RARE_SPACE = r'"(?:[^"\\\n]++|\\.)*+"?|//[^\r\n]*+|[\r\0]'


def decode(data: bytes | mmap | str, name: str) -> str:
    """Bytes that are not UTF-8 become surrogates, which `errors="surrogateescape"` writes back."""
    if not isinstance(data, str):
        start = data[:4]
        if start == _BYTECODE_MAGIC:
            file = "FILE" if name.startswith("<") else name
            message = (
                f"this is MLIR bytecode; convert it with: mlir-opt --allow-unregistered-dialect {file} -o out.mlir"
            )
            raise MLIRError(message, Position(Source(name, ""), 0))
        wide = next((encoding for mark, encoding in _WIDE_ENCODINGS.items() if start.startswith(mark)), None)
        data = str(data, wide, "replace") if wide else str(data, "utf-8", "surrogateescape")
    text = data.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text or "\0" in text:  # White space to MLIR, except in a string.
        text = re.sub(_STRING_COMMENT_OR_RARE_SPACE, lambda match: _RARE_SPACE.get(match[0], match[0]), text)
    return text
