"""What the text of an op leaves out."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ir_opt.ir.attributes import Attribute


class ImpliedAttributes(NamedTuple):
    """An op to which MLIR adds attributes that say nothing new, as its generic form shows."""

    is_implied: Callable[[str, str, Attribute], bool]
    """Takes the op's name, and an attribute's name and value."""
