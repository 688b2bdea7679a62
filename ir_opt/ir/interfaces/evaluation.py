"""The interfaces through which sizes, conditions and trip counts are worked out ahead of a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension


class Array(NamedTuple):
    """What is known of a buffer."""

    shape: tuple[Dimension, ...]
    elements: dict[tuple[int, ...], int | None] | None = None
    """The integers in it by index, if every write to it can be followed."""


StaticValue = int | Array | None
"""An integer is signed, except that true is 1. None is a value of which nothing is known."""


class Evaluates(NamedTuple):
    """An op whose leading results follow from its operands. If it writes, it keeps `elements` right."""

    results: Callable[[Operation, Sequence[StaticValue]], Sequence[StaticValue]]


class TripCount(NamedTuple):
    """A loop whose operands tell how often it runs."""

    iterations: Callable[[Operation, Sequence[StaticValue]], int | None]


class TwoWay(NamedTuple):
    """An op that takes its first region or successor if an operand is true, and else its second."""

    condition: int = 0
