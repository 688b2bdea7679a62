"""What can go wrong in the life of a buffer."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class FaultKind(Enum):
    USE_AFTER_FREE = auto()
    DOUBLE_FREE = auto()
    FREE_OF_STACK = auto()
    FREE_OF_GLOBAL = auto()
    RETURNS_FREED = auto()
    RETURNS_STACK = auto()
    FREE_BEFORE_WAIT = auto()
    LEAK = auto()
    RETURNS_BORROWED = auto()
    """No fault in itself, but against the convention that the caller frees each result."""


class Fault(NamedTuple):
    kind: FaultKind
    op: Operation
    buffer: Value
    is_certain: bool
    cause: Operation | None
    """The earlier free, the work that is not waited for, or for a leak the way out."""
    branch: Operation | None
    """A branch that leads there, where another way would not."""
