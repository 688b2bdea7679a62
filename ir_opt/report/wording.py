"""How sizes and names are written, alike in the text and in the picture."""

from __future__ import annotations

from ir_opt.analysis.peak.profile import SpaceProfile

LARGEST_NEED = "largest op's need"
_UNITS = "B KiB MiB GiB TiB PiB EiB".split()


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


def bound_text(size: int, profile: SpaceProfile) -> str:
    return f"at least {size_text(size)}" if profile.is_lower_bound else size_text(size)


def title(function: str, space: str | None) -> str:
    return plain(function if space is None else f"{function}, memory space {space}")


def plain(text: str) -> str:
    """With an escape for each character that a terminal or a file format might act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
