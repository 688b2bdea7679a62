"""Guesses which op was meant by an unknown name."""

from __future__ import annotations

from ir_opt.ir import definitions
from ir_opt.syntax.formats import Syntax

_LONG_DIALECT_NAMES = ("affine", "arith", "bufferization", "func", "linalg", "memref")


def similar_name(name: str) -> str | None:
    """An op with a format whose name is one slip of the keyboard away."""
    dialect, _, op = name.partition(".")
    if len(op) < 4:
        return None
    # Short names of dialects differ by a letter on purpose, as `cf`, `scf` and `tcf` do.
    candidates = [f"{known}.{op}" for known in _LONG_DIALECT_NAMES if _one_slip_apart(dialect, known)]
    siblings = (known for known in definitions.declared_names() if known.startswith(f"{dialect}."))
    candidates += [known for known in siblings if _one_slip_apart(name, known)]
    return next((known for known in candidates if definitions.lookup(known).get(Syntax)), None)


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter is missing, extra or wrong, or two are swapped."""
    if a == b or abs(len(a) - len(b)) > 1:
        return False
    at = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
