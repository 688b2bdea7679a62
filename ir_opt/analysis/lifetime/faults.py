"""What can go wrong in the life of a buffer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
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
    RETURNS_UNKNOWN = auto()
    """No fault either: the result may be any buffer."""


class Fault(NamedTuple):
    kind: FaultKind
    op: Operation
    buffer: Value
    is_certain: bool
    cause: Operation | None
    """The earlier free, the work that is not waited for, or for a leak the way out."""
    branch: Operation | None
    """A branch that leads there, where another way would not."""


class Visits:
    """Of the ops in loops. That an op runs at all may be assumed, but not that it runs in some one turn.

    So a fault under a test that cannot be followed, such as "not the first turn", is certain only if each turn has it.
    """

    def __init__(self) -> None:
        self._counts = Counter[Hashable]()
        self._place: Hashable = None
        self._faults: defaultdict[Hashable, dict[int, Fault]] = defaultdict(dict)

    def begin(self, place: Hashable) -> None:
        self._place = place
        self._counts[place] += 1

    def note(self, fault: Fault) -> None:
        """It is certain if this visit takes place."""
        self._faults[self._place][self._counts[self._place]] = fault

    def faults_of_every_turn(self) -> list[Fault]:
        return [faults[1] for place, faults in self._faults.items() if len(faults) == self._counts[place]]
