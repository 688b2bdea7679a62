"""Gives each slot an offset, so that those that interfere lie apart and the whole is small.

Model: a round fills the arena from the bottom. The slot that can lie lowest goes next, on top of its neighbours; of
several, the most urgent. Urgency starts as bytes times lifetime, and grows for each slot that sticks out at the top.
Invariant: every round gives a valid packing, and the result depends on the slots alone. Steps bound the search.
Not tried: a proof that no packing is smaller.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from random import Random

from ir_opt.analysis.arena.interference import Interference, Slot

_STEPS = 4_000_000
"""One step looks at one neighbour."""
_MOST_ROUNDS_FOR_A_SLOT = 8
_CLOSE_ENOUGH = 1.002


def assign(slots: Sequence[Slot], interference: Interference) -> list[int]:
    if (neighbours := interference.neighbours) is None:
        return _in_one_sweep(slots)
    urgency = [_area(slot) for slot in slots]
    steps_of_a_round = sum(map(len, neighbours)) + 8 * len(slots)
    best, random = None, Random(0)
    for _ in range(1 + min(_STEPS // steps_of_a_round, _MOST_ROUNDS_FOR_A_SLOT * len(slots))):
        offsets = _lowest_first(slots, neighbours, urgency)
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


def _area(slot: Slot) -> float:
    return slot.size * sum(last + 1 - first for first, last in slot.spans)


def _lowest_first(slots: Sequence[Slot], neighbours: list[list[int]], urgency: list[float]) -> list[int]:
    floors, offsets = [0] * len(slots), [0] * len(slots)
    waiting = sorted((0, -each, number) for number, each in enumerate(urgency))
    while waiting:
        offset, rank, number = heappop(waiting)
        if offset < (floor := floors[number]):
            heappush(waiting, (floor + -floor % slots[number].alignment, rank, number))
            continue
        offsets[number], top = offset, offset + slots[number].size
        for other in neighbours[number]:
            if floors[other] < top:
                floors[other] = top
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
