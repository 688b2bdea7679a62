"""Tells whether any IR has changed, so that no analysis outlives what it describes."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_numbers = count()
current = next(_numbers)
"""Takes a number that it never had before whenever an op is placed, removed or given other operands or attributes."""

_memos: list[dict[Any, Any]] = []


def advance() -> None:
    global current
    current = next(_numbers)
    forget()


def forget() -> None:
    """Empties the memos, which also lets go of the IR that they name."""
    for each in _memos:
        if each:
            each.clear()


def memo(answers: dict[K, V]) -> dict[K, V]:
    """From now on the dictionary is emptied whenever any IR changes."""
    _memos.append(answers)
    return answers


def until_changed(compute: Callable[[K], V]) -> Callable[[K], V]:
    """Keeps the answers of a function that only reads IR, which callers must not alter, until any IR changes."""
    return memo(_Answers(compute)).__getitem__


class _Answers(dict[K, V]):
    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        answer = self[key] = self._compute(key)
        return answer
