"""Counts what a group would hold and repeat, while it grows, at a constant cost for each task.

Bytes count from the level after the group's last task, so they hold wherever a stretch like it stands.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ir_opt.passes.fit.groups import Group, Role
from ir_opt.passes.fit.tasks import Buffer

_BELOW_ALL = -(2**62)


class Price(NamedTuple):
    length: int
    """How many tasks the group spans."""
    members: int
    turns: int
    grain: int
    outside: int
    """The most that is alive while the other tasks of the stretch run."""
    whole: int
    """What is alive around the loop."""
    taken_over: int
    """What it would be more, if no output took the place of an input."""
    scratch: Collection[tuple[int, int]]
    """While each member runs: so many bytes for each turn in a slice, and so many more."""
    work_at_each_cut: int
    is_tiling: bool

    @property
    def around_inner_loop(self) -> int:
        """An inner loop would not keep the order that lets an output take the place of an input."""
        return self.whole + self.taken_over

    def thickness_for(self, room: int) -> int | None:
        """That of the fewest slices, or of a few more if those are all alike."""
        if self.outside > room or self.whole > room:
            return None
        spare, most = room - self.whole, self.turns - 1
        for each_turn, rest in self.scratch:
            if rest + each_turn * most > spare:
                most = (spare - rest) // max(each_turn, 1)
        if most < self.grain:
            return None
        units = self.turns // self.grain
        slices = parts_in(units, most // self.grain)
        if not self.work_at_each_cut:
            slices = next((count for count in range(slices, slices + slices // 4 + 2) if units % count == 0), slices)
        return self.grain * parts_in(units, slices)


def parts_in(whole: int, part: int) -> int:
    """The last may be smaller."""
    return -(-whole // part)


def prices_of(group: Group) -> Iterator[Price]:
    """Grows the group, and gives a price wherever it could start."""
    tally, program = _Tally(group), group.program
    for role in group.grow():
        tally.add(role)
        # A first task that adds no memory may as well run on its own.
        if role is Role.MEMBER and group.is_valid and program.heights[group.first] > program.between[group.first]:
            yield tally.price()


class _Phase:
    """The tasks on one side of the loop, met from the last. Levels count from the end of the phase."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self.level, self.highest = 0, _BELOW_ALL
        self.held: set[Buffer] = set()
        """The buffers that die in it."""

    def add(self, *outliving: Collection[Buffer]) -> None:
        """The group's first task. The buffers in `outliving` die later than this phase."""
        program, place = self._group.program, self._group.first
        task, sizes = program.tasks[place], program.sizes
        mortal = filter(self._group.ends_life_of, task.buffers)
        dying = [each for each in mortal if not any(each in others for others in (self.held, *outliving))]
        born = [each for each in task.buffers if each in sizes and program.first[each] == place]
        self.held.update(dying)
        self.level += sum(map(sizes.__getitem__, dying)) - task.change
        shared = next((sizes[new] for new, old in task.takeovers if new in born and old in dying), 0)
        self.highest = max(self.highest, self.level - shared + task.inside)
        self.level -= sum(map(sizes.__getitem__, born))


class _Tally:
    def __init__(self, group: Group) -> None:
        self._group, self._before, self._after = group, _Phase(group), _Phase(group)
        self._dying: dict[Buffer, int] = {}
        """The whole buffers that die with the loop, each with its size."""
        self._each_turn: list[int] = []
        self._rest: list[int] = []
        """For each member, the two parts of `Price.scratch`."""
        self._takes_over: set[int] = set()
        """The members whose output lies in a scratch buffer that dies there."""
        self._work, self._is_tiling = 0, True

    def add(self, role: Role) -> None:
        if role is Role.MEMBER:
            self._add_member()
        elif role is Role.BEFORE:
            self._before.add(self._dying, self._after.held)
        else:
            self._after.add()
            for buffer in self._group.after[-1].buffers:
                self._dying.pop(buffer, None)

    def _add_member(self) -> None:
        group, program = self._group, self._group.program
        task, span = group.members[-1]
        size = task.loops[span.along]
        self._work += task.work * span.halo // size
        self._is_tiling &= span.tiles(size, group.turns)
        self._each_turn.append(0)
        self._rest.append(0)
        for buffer in task.buffers:
            if buffer in group.scratch:
                self._dying.pop(buffer, None)
                self._add_scratch(buffer)
            elif group.ends_life_of(buffer) and buffer not in self._after.held:
                self._dying[buffer] = program.sizes[buffer]

    def _add_scratch(self, buffer: Buffer) -> None:
        group = self._group
        span, last, row = group.scratch[buffer], group.uses[buffer].last, group.row_bytes(buffer)
        takeovers = () if last in self._takes_over else group.scratch_takeovers(group.members[last])
        if any(old is buffer for _, old in takeovers):
            self._takes_over.add(last)
            last += 1
        each_turn, rest = math.ceil(row * span.rate), row * span.halo + buffer.padding
        for member in range(last, len(group.members)):
            self._each_turn[member] += each_turn
            self._rest[member] += rest

    def price(self) -> Price:
        group, sizes = self._group, self._group.program.sizes
        whole = self._after.level + sum(self._dying.values())
        at_entry = whole - sum(map(sizes.__getitem__, group.outputs))
        taken_over = sum(sizes[new] for new, _ in group.takeovers(self._dying))
        return Price(
            length=group.last + 1 - group.first,
            members=len(group.members),
            turns=group.turns,
            grain=group.grain,
            outside=max(self._after.highest, at_entry + self._before.highest),
            whole=whole - taken_over,
            taken_over=taken_over,
            scratch=set(zip(self._each_turn, self._rest, strict=True)),
            work_at_each_cut=self._work,
            is_tiling=self._is_tiling,
        )
