"""Which slots must not share bytes.

Model: a *slot* is room for one buffer at a time. Two slots interfere if one is live where the other is filled anew.
Invariant: of two buffers that are needed at once, the older was live when the younger was allocated. So nothing else
need be asked, and buffers that exclusive branches hand to one result do not interfere.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ir_opt.analysis.lifetime.intervals import Span

# For each slot. Beyond that, a list of pairs would not be linear.
_MOST_PAIRS = 250
_ALWAYS_AFFORDABLE = 1_000_000


class Slot(NamedTuple):
    size: int
    alignment: int
    births: Sequence[int]
    """The positions of the allocations that may take it."""
    spans: Sequence[Span]
    """They cover the births."""


class Interference(NamedTuple):
    neighbours: list[list[int]] | None
    """For each slot, the numbers of those that it interferes with. None if they are too many to list."""
    load: int
    """The most bytes that are live at an allocation. A packing of that size is good enough."""


def interference(slots: Sequence[Slot]) -> Interference:
    births = sorted((birth, number) for number, slot in enumerate(slots) for birth in slot.births)
    positions, born = [birth for birth, _ in births], [number for _, number in births]
    covered = [
        (number, bisect_left(positions, first), bisect_right(positions, last))
        for number, slot in enumerate(slots)
        for first, last in slot.spans
    ]
    changes = [0] * (len(births) + 1)
    for number, start, end in covered:
        changes[start] += slots[number].size
        changes[end] -= slots[number].size
    load = max(accumulate(changes))
    if sum(end - start for _, start, end in covered) > max(_ALWAYS_AFFORDABLE, _MOST_PAIRS * len(slots)):
        return Interference(None, load)
    found: list[set[int]] = [set() for _ in slots]
    for number, start, end in covered:
        found[number].update(born[start:end])
        for other in born[start:end]:
            found[other].add(number)
    return Interference([sorted(others - {number}) for number, others in enumerate(found)], load)
