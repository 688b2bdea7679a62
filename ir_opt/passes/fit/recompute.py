"""Drops the values that are idle across the peak, and makes them again where they are next needed.

A value is made again by copies of the tasks that made it. Their inputs must be alive there anyway, or be small enough
to keep, or be made again in turn. The values that save the most bytes for their work go first.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ir_opt.passes.fit.tasks import CHECKED, Buffer, Program, Task

_LONGEST_CHAIN = 32


class Remade(NamedTuple):
    buffer: Buffer
    chain: list[Task]
    saved: int
    work: int


class Recomputation:
    """Works on a copy. A task's place is a number, so that copies can go between others."""

    def __init__(self, program: Program, peak: range) -> None:
        self._sizes, self._peak = dict(program.sizes), peak
        self._places: dict[Task, float] = {}
        self._users: defaultdict[Buffer, list[Task]] = defaultdict(list)
        self._writers: defaultdict[Buffer, list[Task]] = defaultdict(list)
        for place, task in enumerate(program.tasks):
            self._add(task, place)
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
        if not (users and buffer.is_movable and self._places[users[0]] < self._peak.start):
            return None
        later = [place for task in users if (place := self._places[task]) >= self._peak.start]
        if not later or later[0] < self._peak.stop:
            return None
        chain, kept = dict[Task, None](), set[Buffer]()
        if not self._gather(buffer, later[0], self._sizes[buffer], chain, kept):
            return None
        saved = self._sizes[buffer] - sum(self._sizes[each] for each in kept)
        is_only_delayed = all(task in chain or self._places[task] >= self._peak.stop for task in users)
        work = sum(task.work for task in chain if not (is_only_delayed and buffer in task.writes))
        return Remade(buffer, sorted(chain, key=self._places.__getitem__), saved, work) if saved > 0 else None

    def _gather(self, buffer: Buffer, at: float, size: int, chain: dict[Task, None], kept: set[Buffer]) -> bool:
        """Adds the tasks that make a buffer to the chain, and what must then live longer to `kept`."""
        writers = self._writers[buffer]
        if buffer.is_handed_in or not (buffer.is_movable and writers and self._places[writers[-1]] < self._peak.start):
            return False
        for task in (task for task in writers if task not in chain):
            outputs = task.writes - {CHECKED}
            if len(chain) >= _LONGEST_CHAIN or not all(
                (each.is_movable and self._writers[each] == writers) or each is buffer for each in outputs
            ):
                return False
            chain[task] = None
            for needed in task.touches - task.writes:
                if needed is not CHECKED and not self._provide(needed, task, at, size, chain, kept):
                    return False
        return True

    def _provide(
        self, needed: Buffer, user: Task, at: float, size: int, chain: dict[Task, None], kept: set[Buffer]
    ) -> bool:
        writers, places = self._writers[needed], self._places
        following = bisect_right(writers, places[user], key=places.__getitem__)
        if following < len(writers) and places[writers[following]] < at:  # A free counts as a write.
            return False
        if not needed.is_movable or needed not in self._sizes or places[self._users[needed][-1]] >= self._peak.stop:
            return True
        if self._sizes[needed] > size // 4 and following == len(writers):
            longer, more = dict(chain), set(kept)
            if self._gather(needed, at, size, longer, more):
                chain |= longer
                kept |= more
                return True
        kept.add(needed)
        return True

    def _carry_out(self, remade: Remade) -> None:
        later = [task for task in self._users[remade.buffer] if self._places[task] >= self._peak.stop]
        made = dict.fromkeys(
            each for task in remade.chain for each in task.buffers if each in task.writes and each.root
        )
        twins = {buffer: replace(buffer) for buffer in made}
        self._sizes |= {twin: self._sizes[buffer] for buffer, twin in twins.items()}
        at = self._places[later[0]]
        gap = at - max(place for place in self._places.values() if place < at)
        for number, task in enumerate(remade.chain, 1):
            self._add(_renamed(task, twins), at - gap + gap * number / (len(remade.chain) + 1))
        for task in later:
            self._add(_renamed(task, {remade.buffer: twins[remade.buffer]}), self._remove(task))
        for task in reversed(remade.chain):  # What nobody reads any more need not be made the first time.
            if all(self._users[each] == self._writers[each] and each.root for each in task.writes):
                self._remove(task)
        self.remade.append(remade)

    def _add(self, task: Task, place: float) -> None:
        self._places[task] = place
        for lists, buffers in (self._users, task.touches), (self._writers, task.writes):
            for tasks in map(lists.__getitem__, buffers):
                tasks.insert(bisect_right(tasks, place, key=self._places.__getitem__), task)

    def _remove(self, task: Task) -> float:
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
