"""Gives each slot an offset, so that those that interfere lie apart and the whole is small.

Model: slots are placed in some order, each in the lowest gap that its neighbours leave. The search is over orders:
a slot that sticks out above the load goes earlier in the next round.
Invariant: every round gives a valid packing, and the result depends on the slots alone. Steps bound the search.
Not tried: a proof that no packing is smaller.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from random import Random

from ir_opt.analysis.arena.interference import Interference, Slot

_STEPS = 6_000_000
"""One step looks at one neighbour."""
_MOST_ROUNDS_FOR_A_SLOT = 8
_CLOSE_ENOUGH = 1.002


def assign(slots: Sequence[Slot], interference: Interference) -> list[int]:
    if (neighbours := interference.neighbours) is None:
        return _in_one_sweep(slots)
    urgency = [float(slot.size) for slot in slots]
    steps_of_a_round = sum(map(len, neighbours)) + 8 * len(slots)
    best, random = None, Random(0)
    for _ in range(1 + min(_STEPS // steps_of_a_round, _MOST_ROUNDS_FOR_A_SLOT * len(slots))):
        offsets = _lowest_gaps(slots, neighbours, sorted(range(len(slots)), key=urgency.__getitem__, reverse=True))
        size = extent(slots, offsets)
        if best is None or size < best[0]:
            best = size, offsets
        if size <= interference.load * _CLOSE_ENOUGH:
            break
        limit = (interference.load + best[0]) // 2
        for number, slot in enumerate(slots):
            if offsets[number] + slot.size > limit:
                urgency[number] *= 1 + random.random()
    assert best
    return best[1]


def extent(slots: Sequence[Slot], offsets: Sequence[int]) -> int:
    return max(offset + slot.size for slot, offset in zip(slots, offsets, strict=True))


def _lowest_gaps(slots: Sequence[Slot], neighbours: list[list[int]], order: list[int]) -> list[int]:
    taken: list[tuple[int, int] | None] = [None] * len(slots)
    offsets = [0] * len(slots)
    for number in order:
        size, alignment, offset = slots[number].size, slots[number].alignment, 0
        for start, end in sorted(filter(None, map(taken.__getitem__, neighbours[number]))):
            if offset + size <= start:
                break
            if end > offset:
                offset = end + -end % alignment
        offsets[number], taken[number] = offset, (offset, offset + size)
    return offsets


def _in_one_sweep(slots: Sequence[Slot]) -> list[int]:
    """For very many slots that are live together. Each takes the place of a dead one like it, or goes on top."""
    offsets, top = [0] * len(slots), 0
    places: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for number in sorted(range(len(slots)), key=lambda number: slots[number].spans[0]):
        size, alignment, _, spans = slots[number]
        alike = places[size, alignment]
        if alike and alike[0][0] < spans[0].first:
            offsets[number] = heappop(alike)[1]
        else:
            offsets[number] = top + -top % alignment
            top = offsets[number] + size
        heappush(alike, (spans[-1].last, offsets[number]))
    return offsets
