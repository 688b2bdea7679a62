"""Drops the values that are idle across the peak, and makes them again where they are next needed.

A value is made again by copies of the tasks that made it. Their inputs must be alive there anyway, or be small enough
to keep, or be made again in turn. The values that save the most bytes for their work go first.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from heapq import heapify, heappop, heappush
from itertools import count
from typing import NamedTuple

from ir_opt.passes.fit.tasks import CHECKED, SHARED, Buffer, Program, Task

_LONGEST_CHAIN = 32

_Place = tuple[float, ...]
"""Sorts the tasks. Each ends in infinity, so that a number in its stead gives a place just before it."""


class Remade(NamedTuple):
    buffer: Buffer
    chain: list[Task]
    saved: int
    work: int


class _Chain(NamedTuple):
    """The tasks that make one value again, while they are gathered."""

    before: _Place
    """Of the value's next use."""
    size: int
    """Of the value."""
    tasks: set[Task]
    kept: set[Buffer]
    """The inputs that must live across the peak only for its sake."""


class Recomputation:
    """Leaves the program that it is given as it is."""

    def __init__(self, program: Program, peak: range) -> None:
        self._sizes = dict(program.sizes)
        self._peak_start, self._peak_end = (peak.start, math.inf), (peak.stop, math.inf)
        self._places: dict[Task, _Place] = {}
        self._copy_numbers = count()
        self._users: defaultdict[Buffer, list[Task]] = defaultdict(list)
        self._writers: defaultdict[Buffer, list[Task]] = defaultdict(list)
        for number, task in enumerate(program.tasks):
            self._add(task, (number, math.inf))
        self.remade: list[Remade] = []

    def run(self, excess: int, spare_work: int) -> Program:
        """It stops once it has saved `excess` bytes."""
        buffers = list(self._sizes)
        queue = [(-_worth(found), number) for number, buffer in enumerate(buffers) if (found := self._option(buffer))]
        heapify(queue)
        while queue and excess > 0:
            worth, number = heappop(queue)
            if (found := self._option(buffers[number])) and -_worth(found) > worth:  # Its inputs have gone meanwhile.
                heappush(queue, (-_worth(found), number))
            elif found and found.work <= spare_work:
                self._carry_out(found)
                excess, spare_work = excess - found.saved, spare_work - found.work
        return Program(sorted(self._places, key=self._places.__getitem__), self._sizes)

    def _option(self, buffer: Buffer) -> Remade | None:
        users = self._users[buffer]
        if not (users and buffer.is_movable and self._places[users[0]] < self._peak_start):
            return None
        later = [place for task in users if (place := self._places[task]) >= self._peak_start]
        if not later or later[0] < self._peak_end:
            return None
        chain = _Chain(later[0], self._sizes[buffer], set(), set())
        if not self._gather(buffer, chain):
            return None
        saved = self._sizes[buffer] - sum(self._sizes[each] for each in chain.kept)
        is_only_delayed = all(task in chain.tasks or self._places[task] >= self._peak_end for task in users)
        work = sum(task.work for task in chain.tasks if not (is_only_delayed and buffer in task.writes))
        return Remade(buffer, sorted(chain.tasks, key=self._places.__getitem__), saved, work) if saved > 0 else None

    def _gather(self, buffer: Buffer, chain: _Chain) -> bool:
        """Adds the tasks that make a buffer to the chain. Returns whether they can all be repeated."""
        writers = self._writers[buffer]
        if buffer.is_handed_in or not (buffer.is_movable and writers and self._places[writers[-1]] < self._peak_start):
            return False
        for task in (task for task in writers if task not in chain.tasks):
            is_made_alike = all(each.is_movable and self._writers[each] == writers for each in task.writes - {CHECKED})
            if len(chain.tasks) >= _LONGEST_CHAIN or not is_made_alike:
                return False
            chain.tasks.add(task)
            inputs = task.touches - task.writes - {CHECKED}
            if not all(self._provide(each, task, chain) for each in (*task.buffers, SHARED) if each in inputs):
                return False
        return True

    def _provide(self, needed: Buffer, user: Task, chain: _Chain) -> bool:
        """Returns whether a copy of the user can have the same input: alive anyway, made again, or kept."""
        writers, places = self._writers[needed], self._places
        following = bisect_right(writers, places[user], key=places.__getitem__)
        if following < len(writers) and places[writers[following]] < chain.before:  # A free counts as a write.
            return False
        if not needed.is_movable or needed not in self._sizes or places[self._users[needed][-1]] >= self._peak_end:
            return True
        if self._sizes[needed] > chain.size // 4 and following == len(writers):
            longer = chain._replace(tasks=set(chain.tasks), kept=set(chain.kept))
            if self._gather(needed, longer):
                chain.tasks.update(longer.tasks)
                chain.kept.update(longer.kept)
                return True
        chain.kept.add(needed)
        return True

    def _carry_out(self, remade: Remade) -> None:
        later = [task for task in self._users[remade.buffer] if self._places[task] >= self._peak_end]
        twins = {output.buffer: replace(output.buffer) for task in remade.chain for output in task.outputs}
        self._sizes |= {twin: self._sizes[buffer] for buffer, twin in twins.items()}
        at = self._places[later[0]]
        for task in remade.chain:
            self._add(_renamed(task, twins), (*at[:-1], next(self._copy_numbers), math.inf))
        for task in later:
            self._add(_renamed(task, {remade.buffer: twins[remade.buffer]}), self._remove(task))
        for task in reversed(remade.chain):  # What nobody reads any more need not be made the first time.
            if all(self._users[each] == self._writers[each] and each.root for each in task.writes):
                self._remove(task)
        self.remade.append(remade)

    def _add(self, task: Task, place: _Place) -> None:
        self._places[task] = place
        for lists, buffers in (self._users, task.touches), (self._writers, task.writes):
            for tasks in map(lists.__getitem__, buffers):
                tasks.insert(bisect_right(tasks, place, key=self._places.__getitem__), task)

    def _remove(self, task: Task) -> _Place:
        for lists, buffers in (self._users, task.touches), (self._writers, task.writes):
            for buffer in buffers:
                lists[buffer].remove(task)
        return self._places.pop(task)


def _worth(remade: Remade) -> float:
    return remade.saved / (remade.work + 1)


def _renamed(task: Task, twins: Mapping[Buffer, Buffer]) -> Task:
    accesses = [access._replace(buffer=twins.get(access.buffer, access.buffer)) for access in task.accesses]
    takeovers = [(twins.get(new, new), twins.get(old, old)) for new, old in task.takeovers]
    return replace(task, accesses=accesses, takeovers=takeovers)
