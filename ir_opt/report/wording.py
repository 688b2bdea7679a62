"""How peaks and names are written, alike in the text and in the picture."""

from __future__ import annotations

from ir_opt.ir.diagnostics import printable

LARGEST_NEED = "largest op's need"


def title(function: str, space: str | None) -> str:
    return printable(function if space is None else f"{function}, memory space {space}")


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
