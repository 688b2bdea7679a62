"""From a file as it was saved to the text that the scanner reads."""

from __future__ import annotations

import codecs
import contextlib
import re
from mmap import mmap

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.source import Position, Source
from ir_opt.syntax.lexical import STRING_OR_COMMENT

_BYTECODE_MAGIC = b"ML\xefR"
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_RARE_SPACE = {"\r": "\n", "\0": " "}
_LARGE = 1 << 24
_PIECE = 1 << 20
_WIDE = r"[^\0-\xff]"
_STRING_COMMENT_OR_RARE_SPACE = rf"{STRING_OR_COMMENT}|[\r\0]"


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
        data = str(data, wide, "replace") if wide else _from_utf8(data)
    text = data.removeprefix("\ufeff")
    if "\r" not in text and "\0" not in text:
        return text
    text = text.replace("\r\n", "\n")
    if "\r" in text or "\0" in text:  # White space to MLIR, except in a string.
        text = re.sub(_STRING_COMMENT_OR_RARE_SPACE, lambda match: _RARE_SPACE.get(match[0], match[0]), text)
    return text


def _from_utf8(data: bytes | mmap) -> str:
    """Python stores a whole text as widely as its widest character, which a file of weights cannot afford.

    So in a large file, such a character is respelled: in a string as escapes, and in a comment as `?`.
    """
    if len(data) < _LARGE:
        return str(data, "utf-8", "surrogateescape")
    with contextlib.suppress(UnicodeDecodeError):
        return str(data, "ascii")
    pieces: list[str] = []
    start = len(codecs.BOM_UTF8) if data[:3] == codecs.BOM_UTF8 else 0
    while start < len(data):
        end = data.find(b"\n", start + _PIECE) + 1 or len(data)
        lines = str(data[start:end], "utf-8", "surrogateescape").split("\n")
        lines = [line if line.isascii() else re.sub(STRING_OR_COMMENT, _narrowed, line) for line in lines]
        pieces.append("\n".join(lines))
        start = end
    return "".join(pieces)


def _narrowed(token: re.Match[str]) -> str:
    def escaped(match: re.Match[str]) -> str:
        return match[1] or "".join(f"\\{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    if token[0][0] == '"':
        return re.sub(rf"(\\.)|{_WIDE}", escaped, token[0])
    return token[0] if "expected-" in token[0] else re.sub(_WIDE, "?", token[0])  # `--verify-diagnostics` reads those.
