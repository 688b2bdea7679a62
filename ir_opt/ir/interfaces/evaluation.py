"""The interfaces through which sizes, conditions and trip counts are worked out ahead of a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension
from ir_opt.ir.values import Value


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


Range = tuple[int, int]
"""The least and the most that a signed integer may be."""


class Bounded(NamedTuple):
    """An op whose integer result lies in a range that follows from those of its operands."""

    range: Callable[[Operation, Sequence[Range]], Range | None]


class TripCount(NamedTuple):
    """A loop whose operands tell how often it runs."""

    iterations: Callable[[Operation, Sequence[StaticValue]], int | None]


class TwoWay(NamedTuple):
    """An op that takes its first region or successor if an operand is true, and else its second."""

    condition: int = 0


class ManyWay(NamedTuple):
    """An op that takes region or successor n + 1 if operand 0 is its case n, and else the first."""

    cases: Callable[[Operation], Sequence[int] | None]


def linear_range(constant: int, terms: Sequence[tuple[Range, int]]) -> Range:
    """Of a constant plus a multiple of each integer, if nothing wraps."""
    ends = [(least * factor, most * factor) for (least, most), factor in terms]
    return constant + sum(map(min, ends)), constant + sum(map(max, ends))


def constant_of(value: Value) -> int | None:
    """The integer that a value is, if a constant op defines it."""
    op = value.defining_op
    evaluates = op.interface(Evaluates) if op and op.has_trait(Trait.CONSTANT) else None
    results = evaluates.results(op, []) if op and evaluates else ()
    return results[0] if results and isinstance(results[0], int) else None


def constant_trip_count(loop: Operation) -> int | None:
    trips = None if loop.is_opaque else loop.interface(TripCount)
    return trips.iterations(loop, [constant_of(value) for value in loop.operands]) if trips else None
