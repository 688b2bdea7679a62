"""Chooses the groups, and the thickness of their slices, that bring a program down to a target.

Groups are stretches of the program, so the cheapest plan is a shortest path over its positions. It costs the
arithmetic that it repeats, then its loops, then its slices. A loop whose thinnest slice is still too large is planned
again inside. Stretches that look alike, as the layers of a network do, are measured once.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ir_opt.passes.fit.groups import LONGEST, Group, Growth
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Buffer, Program, Task

_DEEPEST = 3
_FEW_SLICES = 64
"""With more, the thinnest is so small a part that a loop inside it would gain little."""
_LOOPS_FOR_ALL_WORK = 10_000
"""Repeating this share of the arithmetic costs as much as one loop."""


@dataclass(eq=False)
class Loop:
    group: Group
    thickness: int
    body: Program
    steps: Sequence[Task | Loop]
    """The plan of the body."""
    takeovers: Sequence[tuple[Buffer, Buffer]]
    whole: int
    """The bytes that are alive around it."""
    change: int = 0

    @property
    def buffers(self) -> Sequence[Buffer]:
        return self.group.buffers

    @property
    def slices(self) -> int:
        return -(-self.group.turns // self.thickness)


class Cost(NamedTuple):
    loops: float
    """With all else that counts, weighed in loops."""
    work: int


class Prices:
    """What a group would take, wherever it stands. Bytes count from the level at its start."""

    def __init__(self, group: Group, search: Search, depth: int) -> None:
        self._group, self._search, self._depth = group, search, depth
        self.outside, self.whole = group.levels_around(takes_over=True)
        self._lines = group.scratch_lines()
        self.work_at_each_cut = group.work_at_each_cut()
        self.may_nest = group.is_tiling and depth < _DEEPEST and group.turns <= _FEW_SLICES * group.grain

    def thickness_for(self, room: int) -> int | None:
        """That of the fewest slices, or of a few more if those are all alike."""
        turns, grain, spare = self._group.turns, self._group.grain, room - self.whole
        most = min(
            turns - 1, *((spare - rest) // slope if slope else turns * (rest <= spare) for slope, rest in self._lines)
        )
        if self.outside > room or most < grain:
            return None
        units = turns // grain
        fewest = -(-units // (most // grain))
        counts = range(fewest, fewest + 1 if self.work_at_each_cut else fewest + fewest // 4 + 2)
        return grain * -(-units // next((count for count in counts if units % count == 0), fewest))

    def cost(self, thickness: int, work_of_all: int) -> Cost:
        slices = -(-self._group.turns // thickness)
        work = (slices - 1) * self.work_at_each_cut
        size = math.log2(slices) / 16 + len(self._group.tasks) / 256
        return Cost(1 + size + _LOOPS_FOR_ALL_WORK * work / max(work_of_all, 1), work)

    @cached_property
    def around_nest(self) -> tuple[int, int]:
        """An inner loop would not keep the order that lets an output take the place of an input."""
        return self._group.levels_around(takes_over=False) if self._group.takeovers else (self.outside, self.whole)

    @cached_property
    def inner(self) -> Planner:
        return Planner(self._group.body(self._group.grain), self._search, self._depth + 1)

    def nested_cost(self, room: int) -> Cost | None:
        outside, whole = self.around_nest
        inner = self.inner.cost_for(room - whole, 0) if max(outside, whole) < room else None
        return inner and Cost(inner.loops + self.cost(self._group.grain, 0).loops, 0)


class _Options:
    """The groups that end with one loop of a task."""

    def __init__(self, planner: Planner, last: int, loop: int) -> None:
        self._growth = growth = Growth(planner.program, last, loop)
        self._search, self._depth = planner.search, planner.depth
        self.looks = planner.looks[growth.first : last + 1]
        self.lengths = [last + 1 - member.place for member in growth.members[1:] if planner.may_start(member.place)]
        self._prices: dict[int, Prices | None] = {}

    def prices(self, length: int) -> Prices | None:
        if length not in self._prices:
            group = Group(self._growth, self._growth.last + 1 - length)
            self._prices[length] = Prices(group, self._search, self._depth) if group.is_valid else None
        return self._prices[length]


class Search:
    """What all planners of one run share."""

    def __init__(self) -> None:
        self.looks: dict[Hashable, int] = {}
        self.options: dict[tuple[int, int, int], list[_Options]] = {}


class _Choice(NamedTuple):
    cost: Cost
    start: int
    loop: int | None = None
    thickness: int | None = None
    """None for the thinnest, with a plan of its own inside."""


class Planner:
    def __init__(self, program: Program, search: Search, depth: int = 1) -> None:
        self.program, self.search, self.depth = program, search, depth
        self.looks = [search.looks.setdefault(look, len(search.looks)) for look in _looks(program)]
        self._options: dict[int, list[tuple[int, _Options]]] = {}
        self._paths: dict[int, list[_Choice] | None] = {}

    def lowest(self, spare_work: int) -> int:
        """The lowest target that has a plan, to within a percent."""
        too_low, enough = self.program.peak // 4096, self.program.peak
        while enough > too_low * 1.01 + 1:
            middle = max(too_low + 1, math.isqrt(too_low * enough), enough // 4)
            too_low, enough = (too_low, middle) if self.cost_for(middle, spare_work) else (middle, enough)
        return enough

    def cost_for(self, target: int, spare_work: int) -> Cost | None:
        path = self._path(target)
        return path[-1].cost if path and path[-1].cost.work <= spare_work else None

    def plan(self, target: int) -> list[Task | Loop]:
        """For a target that has a cost."""
        path, steps, end = self._path(target), list[Task | Loop](), len(self.program.tasks)
        while path and end:
            choice = path[end]
            if choice.loop is None:
                steps.append(self.program.tasks[choice.start])
            else:
                group = Group(Growth(self.program, end - 1, choice.loop), choice.start)
                steps += reversed([*group.before, self._loop(group, choice.thickness, target), *group.after])
            end = choice.start
        return steps[::-1]

    def bottleneck(self, target: int) -> range:
        """The tasks at which the plan for a target holds the most that no slice makes smaller."""
        program, places = self.program, {task: place for place, task in enumerate(self.program.tasks)}
        stretches = [
            (program.heights[places[step]], range(places[step], places[step] + 1))
            if isinstance(step, Task)
            else (step.whole, range(step.group.first, step.group.last + 1))
            for step in self.plan(target)
        ]
        return max(stretches, key=lambda stretch: min(stretch[0], target), default=(0, range(0)))[1]

    def _loop(self, group: Group, thickness: int | None, target: int) -> Loop:
        whole = self.program.between[group.first] + group.levels_around(takes_over=thickness is not None)[1]
        body = group.body(thickness or group.grain)
        if thickness:
            return Loop(group, thickness, body, body.tasks, group.takeovers, whole)
        inner = Planner(body, self.search, self.depth + 1)
        return Loop(group, group.grain, body, inner.plan(target - whole), (), whole)

    def _path(self, target: int) -> list[_Choice] | None:
        if target not in self._paths:
            self._paths[target] = self._shortest_path(target)
        return self._paths[target]

    def _shortest_path(self, target: int) -> list[_Choice] | None:
        """The best way to reach each position."""
        program, unreached = self.program, _Choice(Cost(math.inf, 0), 0)
        path, reached, too_high = [_Choice(Cost(0, 0), 0)], 0, -LONGEST - 1
        for last, height in enumerate(program.heights):
            too_high = last if height > target else too_high
            best = unreached if height > target else _Choice(path[last].cost, last)
            if last - too_high <= LONGEST and program.between[last + 1] <= target and self._may_end(last):
                best = self._best_group(last, target, path, best)
            path.append(best)
            reached = last + 1 if best.cost.loops < math.inf else reached
            if last - reached > LONGEST:
                return None
        return path if reached == len(program.tasks) else None

    def _best_group(self, last: int, target: int, path: list[_Choice], best: _Choice) -> _Choice:
        program, too_thick = self.program, []
        for loop, options in self._options_at(last):
            for length in options.lengths:
                start = last + 1 - length
                so_far, room = path[start].cost, target - program.between[start]
                if so_far.loops + 1 >= best.cost.loops or not (prices := options.prices(length)):
                    continue
                if thickness := prices.thickness_for(room):
                    cost = prices.cost(thickness, program.work)
                    best = min(best, _Choice(_sum(so_far, cost), start, loop, thickness), key=_loops)
                elif prices.may_nest and prices.whole < room:
                    too_thick.append((prices.whole - room, -length, loop, prices))
        if too_thick:  # Only the one that leaves the most room is tried.
            _, shortness, loop, prices = min(too_thick, key=lambda entry: entry[:3])
            start = last + 1 + shortness
            so_far = path[start].cost
            if so_far.loops + 2 < best.cost.loops and (nested := prices.nested_cost(target - program.between[start])):
                best = min(best, _Choice(_sum(so_far, nested), start, loop), key=_loops)
        return best

    def _options_at(self, last: int) -> list[tuple[int, _Options]]:
        if last not in self._options:
            self._options[last] = [(loop, self._alike(last, loop)) for loop in self.program.tasks[last].loops]
        return self._options[last]

    def _alike(self, last: int, loop: int) -> _Options:
        known = self.search.options.setdefault((self.looks[last], loop, self.depth), [])
        for options in known[-16:]:
            if self.looks[max(0, last + 1 - len(options.looks)) : last + 1] == options.looks:
                return options
        known.append(_Options(self, last, loop))
        return known[-1]

    # A group gains nothing from a first task that adds no memory, or from a last one that frees none.

    def may_start(self, index: int) -> bool:
        task, program = self.program.tasks[index], self.program
        return (
            any(program.first[buffer] == index for buffer in task.buffers)
            and program.heights[index] > program.between[index]
        )

    def _may_end(self, index: int) -> bool:
        program = self.program
        return program.heights[index] - program.between[index + 1] > program.heights[index] // 64


def _sum(a: Cost, b: Cost) -> Cost:
    return Cost(a.loops + b.loops, a.work + b.work)


def _loops(choice: _Choice) -> float:
    return choice.cost.loops


def _looks(program: Program) -> Iterator[Hashable]:
    """For each task, all that a search can see of it. A buffer is known by where it was last touched."""
    seen: dict[Buffer, tuple[int, int]] = {}
    for index, task in enumerate(program.tasks):
        accesses = []
        for number, access in enumerate(task.accesses):
            buffer = access.buffer
            earlier, seen[buffer] = seen.get(buffer), (index, number)
            link = earlier and (min(index - earlier[0], LONGEST + 1), earlier[1])
            traits = buffer.shape, buffer.padding, buffer.kind, buffer.is_movable, program.sizes.get(buffer)
            use = access.writes, access.value is None, access.number, access.is_shared, *access.cuts.items()
            accesses.append((link, program.last[buffer] == index, traits, use, buffer is SHARED, buffer is CHECKED))
        takeovers = tuple(task.buffers.index(buffer) for pair in task.takeovers for buffer in pair)
        amounts = task.work, task.inside, task.change, task.has_effects, task.may_hold_more
        yield tuple(accesses), tuple(task.loops.items()), takeovers, amounts
