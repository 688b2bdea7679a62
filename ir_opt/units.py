"""Numbers of bytes, as people read and type them."""

from __future__ import annotations

import re
from typing import NewType

Bytes = NewType("Bytes", int)
"""The type of a pass option that takes a size."""

UNIT = r"(?i:[kmgt]i?b?|b)"
_UNITS = "B KiB MiB GiB TiB PiB EiB".split()


def parse_size(text: str) -> Bytes:
    """As in GNU tools, `4MB` counts in thousands, and `4MiB` and `4M` in 1024s. A part of a byte is dropped."""
    match = re.fullmatch(rf"\s*(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?\s*({UNIT}?)\s*", text)
    if not match:
        raise ValueError(text)
    whole, decimals, unit = match[1], match[2] or "", match[3].lower()
    base = 1000 if unit[1:] == "b" else 1024
    return Bytes(int(whole + decimals) * base ** "bkmgt".index(unit[:1] or "b") // 10 ** len(decimals))


def unit_for(size: int) -> tuple[str, int]:
    """Its name, and its size in bytes."""
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return _UNITS[power], 1024**power


def size_text(size: int | None) -> str:
    if size is None:
        return "unknown"
    unit, scale = unit_for(size)
    hundredths = (200 * size + scale) // (2 * scale)
    return f"{size} B" if scale == 1 else f"{hundredths // 100}.{hundredths % 100:02} {unit}"
