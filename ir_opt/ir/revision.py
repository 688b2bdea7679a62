"""Tells whether any IR has changed, so that no analysis outlives what it describes."""

from itertools import count
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_numbers = count()
current = next(_numbers)
"""Takes a number that it never had before whenever an op is placed, removed or given other operands or attributes."""


def advance() -> None:
    global current
    current = next(_numbers)


class Memo(Generic[K, V]):
    """Answers that were read from the IR, kept until any IR changes."""

    def __init__(self) -> None:
        self._revision = current
        self._answers: dict[K, V] = {}

    def answers(self) -> dict[K, V]:
        if self._revision != current:
            self._revision, self._answers = current, {}
        return self._answers
