"""Chooses the groups, and the thickness of their slices, that bring a program down to a target.

Groups are stretches of the program, so the cheapest plan is a shortest path over its positions. It costs the
arithmetic that it repeats, then its loops, then its slices. A loop whose thinnest slice is still too large is planned
again inside. Stretches that look alike, as the layers of a network do, are priced once.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.passes.fit.groups import LONGEST, Group, group_of
from ir_opt.passes.fit.looks import looks_of
from ir_opt.passes.fit.prices import Price, parts_in, prices_of
from ir_opt.passes.fit.tasks import Buffer, Program, Task

_DEEPEST = 3
_FEW_SLICES = 64
"""With more, the thinnest is so small a part that a loop inside it would gain little."""
_MOST_COMPARED = 16
"""Of the earlier stretches whose last task looks the same."""
_LOOPS_FOR_ALL_WORK = 10_000
"""To repeat all the arithmetic costs as much as this many loops."""
_DEARER_THAN_ANY_PLAN = 1e9


@dataclass(eq=False)
class Loop:
    group: Group
    price: Price
    thickness: int
    body: Program
    steps: Sequence[Task | Loop]
    """The plan of the body."""
    buffers: Sequence[Buffer]
    """Those that stay whole."""
    takeovers: Sequence[tuple[Buffer, Buffer]]
    change: int = 0

    @property
    def slices(self) -> int:
        return parts_in(self.group.turns, self.thickness)


class _Way(NamedTuple):
    """To a position of the program, with its last step."""

    cost: float
    """In loops."""
    work: int
    loop: int | None = None
    price: Price | None = None
    thickness: int | None = None
    """None for the thinnest, with a plan of its own inside."""


class _Offers:
    """The groups that end with one loop of a task."""

    def __init__(self, planner: Planner, last: int, loop: int) -> None:
        self._planner, self._last, self.loop = planner, last, loop
        group = Group(planner.program, last, loop)
        self.prices = list(prices_of(group))
        self.looks = planner.looks[group.first : last + 1]
        self._inner: dict[int, Planner] = {}

    def inner(self, price: Price) -> Planner:
        """For one of its thinnest slices."""
        if price.length not in self._inner:
            group = group_of(self._planner.program, self._last + 1 - price.length, self._last, self.loop)
            self._inner[price.length] = self._planner.inside(group)
        return self._inner[price.length]


class Search:
    """What all planners of one run share."""

    def __init__(self) -> None:
        self.looks: dict[Hashable, int] = {}
        """A number for each way that a task can look."""
        self.offers: dict[tuple[int, int, int], list[_Offers]] = {}
        """By the look of the last task, its loop, and the depth."""


class Planner:
    def __init__(self, program: Program, search: Search, depth: int = 1) -> None:
        self.program, self._search, self._depth = program, search, depth
        self.looks = [search.looks.setdefault(look, len(search.looks)) for look in looks_of(program)]
        self._offers: dict[int, list[_Offers]] = {}
        self._paths: dict[int, list[_Way] | None] = {}

    def inside(self, group: Group) -> Planner:
        return Planner(group.body(group.grain), self._search, self._depth + 1)

    def reaches(self, target: int, spare_work: int) -> bool:
        path = self._path(target)
        return path is not None and path[-1].work <= spare_work

    def lowest(self, spare_work: int, enough: int) -> int:
        """The lowest target that it reaches, to within a percent, given one that it does."""
        too_low = 0
        while enough > too_low * 1.01 + 1:
            middle = max(too_low + 1, math.isqrt(too_low * enough), enough // 2)
            too_low, enough = (too_low, middle) if self.reaches(middle, spare_work) else (middle, enough)
        return enough

    def plan(self, target: int) -> list[Task | Loop]:
        """For a target that it reaches."""
        steps: list[Task | Loop] = []
        for stretch, way in _stretches(self._path(target)):
            if way.price is None or way.loop is None:
                steps.append(self.program.tasks[stretch.start])
            else:
                group = group_of(self.program, stretch.start, stretch[-1], way.loop)
                steps += [*group.after, self._loop(group, way.price, way.thickness, target), *group.before]
        return steps[::-1]

    def bottleneck(self, target: int) -> range:
        """The tasks at which the plan for a target holds the most that no thinner slice would lessen."""

        def held(stretch: range, way: _Way) -> int:
            if way.price is None:
                return self.program.heights[stretch.start]
            return self.program.between[stretch.stop] + max(way.price.whole, way.price.outside)

        return max(_stretches(self._path(target)), key=lambda step: held(*step), default=(range(0), None))[0]

    def obstacles(self, target: int) -> list[int]:
        """The tasks that stay above a target, in the plan that leaves the fewest there."""
        path = self._shortest_path(target, toll=_DEARER_THAN_ANY_PLAN)
        alone = (stretch.start for stretch, way in _stretches(path) if way.price is None)
        return sorted(place for place in alone if self.program.heights[place] > target)

    def _loop(self, group: Group, price: Price, thickness: int | None, target: int) -> Loop:
        whole = [buffer for buffer in group.uses if buffer not in group.scratch]
        if thickness is None:
            inner = self.inside(group)
            steps = inner.plan(target - self.program.between[group.last + 1] - price.around_inner_loop)
            return Loop(group, price, group.grain, inner.program, steps, whole, ())
        needed_after = {buffer for task in group.after for buffer in task.buffers}
        dying = [buffer for buffer in whole if group.ends_life_of(buffer) and buffer not in needed_after]
        body = group.body(thickness)
        return Loop(group, price, thickness, body, body.tasks, whole, group.takeovers(dying))

    # The search

    def _path(self, target: int) -> list[_Way] | None:
        if target not in self._paths:
            self._paths[target] = self._shortest_path(target)
        return self._paths[target]

    def _shortest_path(self, target: int, toll: float = math.inf) -> list[_Way] | None:
        """The best way to each position. A task that stays above the target costs the toll."""
        program, path = self.program, [_Way(0, 0)]
        reached, too_high = 0, -LONGEST - 1
        for last, height in enumerate(program.heights):
            too_high = last if height > target else too_high
            way = _Way(path[last].cost + (toll if height > target else 0), path[last].work)
            # A last task that frees next to nothing may as well run on its own.
            room, freed = target - program.between[last + 1], height - program.between[last + 1]
            if last - too_high <= LONGEST and room >= 0 and freed > height // 64:
                for offers in self._offers_at(last):
                    way = self._best_of(offers, room, path, way)
            path.append(way)
            reached = last + 1 if way.cost < math.inf else reached
            if last - reached > LONGEST:
                return None
        return path if reached == len(program.tasks) else None

    def _best_of(self, offers: _Offers, room: int, path: list[_Way], best: _Way) -> _Way:
        """Of the groups whose slices are all too thick, only the one that leaves the most room is planned inside."""
        roomiest, least = None, room
        for price in offers.prices:
            so_far = path[-price.length]
            if so_far.cost + 1 >= best.cost or price.whole > room or price.outside > room:
                continue
            if thickness := price.thickness_for(room):
                work = (price.turns - 1) // thickness * price.work_at_each_cut
                cost = so_far.cost + _cost(price, thickness, offers.loop)
                cost += _LOOPS_FOR_ALL_WORK * work / max(self.program.work, 1)
                best = _Way(cost, so_far.work + work, offers.loop, price, thickness) if cost < best.cost else best
            elif price.is_tiling and price.turns <= _FEW_SLICES * price.grain and price.around_inner_loop < least:
                roomiest, least = price, price.around_inner_loop
        if roomiest and self._depth < _DEEPEST:
            return self._best_with_inner_loop(offers, roomiest, room, path[-roomiest.length], best)
        return best

    def _best_with_inner_loop(self, offers: _Offers, price: Price, room: int, so_far: _Way, best: _Way) -> _Way:
        """The inner loop may repeat no work."""
        if so_far.cost + 2 >= best.cost:
            return best
        inner = offers.inner(price)._path(room - price.around_inner_loop)
        if not inner or inner[-1].work:
            return best
        cost = so_far.cost + _cost(price, price.grain, offers.loop) + inner[-1].cost
        return _Way(cost, so_far.work, offers.loop, price) if cost < best.cost else best

    def _offers_at(self, last: int) -> list[_Offers]:
        if last not in self._offers:
            loops = self.program.tasks[last].loops
            self._offers[last] = [self._offers_like(last, loop) for loop, size in loops.items() if size > 1]
        return self._offers[last]

    def _offers_like(self, last: int, loop: int) -> _Offers:
        known = self._search.offers.setdefault((self.looks[last], loop, self._depth), [])
        for offers in known[-_MOST_COMPARED:]:
            if self.looks[max(0, last + 1 - len(offers.looks)) : last + 1] == offers.looks:
                return offers
        known.append(_Offers(self, last, loop))
        return known[-1]


def _stretches(path: Sequence[_Way] | None) -> Iterator[tuple[range, _Way]]:
    """From the last."""
    end = len(path) - 1 if path else 0
    while path and end:
        way = path[end]
        yield (stretch := range(end - (way.price.length if way.price else 1), end)), way
        end = stretch.start


def _cost(price: Price, thickness: int, loop: int) -> float:
    """Among equals, an outer loop wins, since its slices are contiguous."""
    return 1 + math.log2(price.turns / thickness) / 16 + price.members / 256 + loop / 128
