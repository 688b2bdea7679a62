"""Which part of a buffer a slice of a task needs, and which part of a task makes a slice of a buffer."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from ir_opt.analysis.access.axes import Ratio
from ir_opt.passes.fit.tasks import Access


class Span(NamedTuple):
    """Turns `a` up to `b` of a group's loop go with `rate * a + low` up to `rate * b + high`, as far as that exists."""

    along: int
    """A task's loop, or a buffer's dimension."""
    rate: Ratio
    low: int = 0
    high: int = 0

    @property
    def halo(self) -> int:
        """How far two neighbouring slices overlap."""
        return self.high - self.low

    def tiles(self, size: int | None, turns: int) -> bool:
        return self.low == self.high == 0 and self.rate * turns == size


def need_of(access: Access, span: Span) -> Span | None:
    """None for all of the buffer."""
    cut = access.cuts.get(span.along)
    if cut is None or cut.axis is None:
        return None
    dimension, offset, scale, grain = cut.axis
    low, high = cut.step * span.low, cut.step * span.high + max(cut.overhang, 0)
    if low % grain or high % grain:
        return None
    return Span(dimension, ratio(span.rate * cut.step * scale), offset + int(low * scale), offset + int(high * scale))


def supply_of(access: Access, need: Span) -> Span | None:
    """For an output."""
    for loop, cut in access.cuts.items():
        if cut.axis and cut.axis.dimension == need.along:
            _, offset, scale, _ = cut.axis
            low, high = need.low - offset, need.high - offset
            if low % scale or high % scale:
                return None
            return Span(loop, ratio(need.rate, scale), low // scale, high // scale)
    return None


def union(a: Span | None, b: Span | None) -> Span | None:
    if a == b:
        return a
    if a is None or b is None or (a.along, a.rate) != (b.along, b.rate):
        return None
    return Span(a.along, a.rate, min(a.low, b.low), max(a.high, b.high))


def ratio(a: Ratio, b: Ratio = 1) -> Ratio:
    """An `int` wherever it can be, which is far quicker."""
    return Fraction(a, b) if a % b else a // b
