"""How peaks and names are written, alike in the text and in the picture."""

from __future__ import annotations

LARGEST_NEED = "largest op's need"


def title(function: str, space: str | None) -> str:
    return plain(function if space is None else f"{function}, memory space {space}")


def plain(text: str) -> str:
    """With an escape for each character that a terminal or a file format might act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
