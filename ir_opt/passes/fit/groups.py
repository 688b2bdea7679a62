"""Finds the tasks that one loop could run slice by slice, and counts what that loop would hold.

A group grows backwards from its last task, along one of that task's loops. Each slice of a member needs some range of
its inputs, so a task that makes such an input can join, and make just that range. Ranges that overlap are *halos*, and
are made twice. A task that does not join runs before the loop if a member depends on it, and else after it.

Invariant: each element is still made from the same elements by the same steps in the same order. A buffer that only
members use shrinks to one slice. Of any other that a member writes, all members touch the same tile in each turn.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ir_opt.analysis.access.axes import Ratio
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Access, Buffer, Program, Step, Task, levels, lives

LONGEST = 160
"""The most tasks that one group spans, which keeps the search linear."""


class Span(NamedTuple):
    """Turns `a` up to `b` of the group's loop need `rate * a + low` up to `rate * b + high`, as far as that exists."""

    along: int
    """A task's loop, or a buffer's dimension."""
    rate: Ratio
    low: int = 0
    high: int = 0

    @property
    def halo(self) -> int:
        return self.high - self.low


class Member(NamedTuple):
    place: int
    span: Span
    needs: Sequence[Span | None]
    """For each access. None for all of the buffer."""


def _need(access: Access, span: Span) -> Span | None:
    cut = access.cuts.get(span.along)
    if cut is None or (axis := cut.axis) is None:
        return None
    low, high = cut.step * span.low, cut.step * span.high + max(cut.overhang, 0)
    if low % axis.grain or high % axis.grain:
        return None
    rate = span.rate * cut.step * axis.scale
    return Span(
        axis.dimension, _simplest(rate), axis.offset + int(low * axis.scale), axis.offset + int(high * axis.scale)
    )


def _supply(access: Access, need: Span | None) -> Span | None:
    """The turns of a task that touch a range of a buffer."""
    for loop, cut in access.cuts.items() if need else ():
        if need and (axis := cut.axis) and axis.dimension == need.along:
            unit = axis.scale * cut.step
            low, high = need.low - axis.offset, need.high - axis.offset
            if cut.overhang > 0 or low % unit or high % unit:
                return None
            return Span(
                loop, _simplest(Fraction(need.rate) / unit) if unit != 1 else need.rate, low // unit, high // unit
            )
    return None


def _simplest(ratio: Ratio) -> Ratio:
    return ratio if ratio % 1 else int(ratio)


def _union(a: Span | None, b: Span | None) -> Span | None:
    if a is None or b is None or a[:2] != b[:2]:
        return None
    return a if a == b else Span(a.along, a.rate, min(a.low, b.low), max(a.high, b.high))


class Growth:
    """All that one loop of a task can gather. Any stretch of it that ends at that task may be a group."""

    def __init__(self, program: Program, last: int, loop: int) -> None:
        self.program, self.last = program, last
        self.turns = program.tasks[last].loops[loop]
        self.members: list[Member] = []
        self.before: list[int] = []
        self.after: list[int] = []
        self._needs: dict[Buffer, Span | None] = {}
        self._wanted: set[Buffer] = set()
        """The buffers that could still shrink, if their producers joined."""
        self._written: set[Buffer] = set()
        self._shared: set[Buffer] = set()
        self._is_guarded = False
        self._touched_before: set[Buffer] = set()
        self._written_before: set[Buffer] = set()
        self._used_outside: set[Buffer] = set()
        self.first = last
        """The earliest task that was looked at."""
        if self._join(last, Span(loop, 1)):
            while self._wanted and self.first > max(0, last - LONGEST):
                self.first -= 1
                if program.tasks[self.first].may_hold_more:
                    break
                self._place(self.first)

    def _place(self, index: int) -> None:
        task = self.program.tasks[index]
        is_early = task.has_effects or _conflicts(task, self._touched_before, self._written_before)
        if not is_early and (span := self._span_for(task)) and self._join(index, span):
            return
        self._used_outside.update(task.buffers)
        if is_early or _conflicts(task, self._needs.keys(), self._written):
            self.before.append(index)
            self._touched_before |= task.touches
            self._written_before |= task.writes
            self._wanted -= task.touches
        else:
            self.after.append(index)
            self._wanted -= {buffer for buffer in task.buffers if self.program.first[buffer] == index}

    def _span_for(self, task: Task) -> Span | None:
        """It makes what members need, or else it reads what they read, which then need not be kept for it."""
        made = [each for each in task.accesses if each.writes and each.value and each.buffer in self._needs]
        if made:
            span = _supply(made[0], self._needs[made[0].buffer])
            for access in made[1:]:
                span = _union(span, _supply(access, self._needs[access.buffer]))
            return span if span and span.along in task.loops else None
        for access in task.accesses:
            if access.buffer in self._wanted and self._may_shrink(access.buffer):
                need = self._needs[access.buffer]
                for loop, cut in access.cuts.items():
                    if need and cut.axis and cut.axis.dimension == need.along and loop in task.loops:
                        span = Span(loop, _simplest(Fraction(task.loops[loop], self.turns)))
                        return span if _union(_need(access, span), need) else None
        return None

    def _may_shrink(self, buffer: Buffer) -> bool:
        program = self.program
        return program.owns(buffer) and program.last[buffer] <= self.last and buffer not in self._used_outside

    def _join(self, index: int, span: Span) -> bool:
        task = self.program.tasks[index]
        size, outputs = task.loops[span.along], [each for each in task.accesses if each.writes and each.value]
        if not is_tiling(task, span, self.turns) and not all(self._may_shrink(each.buffer) for each in outputs):
            return False
        if CHECKED in task.writes and (self._is_guarded or span.low > 0 or span.rate * self.turns + span.high < size):
            return False  # Each assertion is still made, and before all that it may guard.
        shared = self._shared.union(access.buffer for access in task.accesses if access.is_shared)
        if len(shared) > 1 and (SHARED in task.writes or SHARED in self._written):
            return False
        needs = [_need(access, span) for access in task.accesses]
        self.members.append(Member(index, span, needs))
        self._shared, self._written = shared, self._written | task.writes
        self._is_guarded |= any(each.number is None and each.value for each in task.accesses)
        self._needs.update({SHARED: None} if shared else {})
        for buffer, need in zip((access.buffer for access in task.accesses), needs, strict=True):
            need = self._needs[buffer] = _union(self._needs[buffer], need) if buffer in self._needs else need
            is_open = self.program.owns(buffer) and self.program.first[buffer] < index
            if need and is_open and buffer not in self._touched_before:
                self._wanted.add(buffer)
            else:
                self._wanted.discard(buffer)
        return True


def _conflicts(task: Task, touched: Set[Buffer], written: Set[Buffer]) -> bool:
    return not (touched.isdisjoint(task.writes) and written.isdisjoint(task.touches))


def is_tiling(task: Task, span: Span, turns: int) -> bool:
    """Each of the task's steps is in exactly one slice."""
    return span.low == span.high == 0 and span.rate * turns == task.loops[span.along]


class Group:
    """The part of a growth from one member on. As a step, it is its loop."""

    change = 0

    def __init__(self, growth: Growth, first: int) -> None:
        self.program = program = growth.program
        self.first, self.last, self.turns = first, growth.last, growth.turns
        self.members = [member for member in reversed(growth.members) if member.place >= first]
        self.tasks = [program.tasks[member.place] for member in self.members]
        self.before = [program.tasks[index] for index in reversed(growth.before) if index >= first]
        self.after = [program.tasks[index] for index in reversed(growth.after) if index >= first]
        self.scratch: dict[Buffer, Span] = {}
        """The buffers that shrink to one slice."""
        self.buffers: list[Buffer] = []
        """The others."""
        self.grain = 1
        """The thinnest slice."""
        self._uses: dict[Buffer, list[tuple[int, Access, Span | None]]] = {}
        for place, (task, member) in enumerate(zip(self.tasks, self.members, strict=True)):
            self.grain = math.lcm(self.grain, member.span.rate.denominator)
            for access, need in zip(task.accesses, member.needs, strict=True):
                if access.value:
                    self._uses.setdefault(access.buffer, []).append((place, access, need))
        used_outside = {buffer for task in (*self.before, *self.after) for buffer in task.buffers}
        self.is_valid = all(self._add(buffer, buffer in used_outside) for buffer in self._uses)
        self.is_valid &= bool(self.scratch or len(self.tasks) > 1) and self.grain < self.turns
        self.is_tiling = all(is_tiling(t, m.span, self.turns) for t, m in zip(self.tasks, self.members, strict=True))
        self.takeovers = list(self._takeovers()) if self.is_valid else []

    def _add(self, buffer: Buffer, is_used_outside: bool) -> bool:
        uses, program = self._uses[buffer], self.program
        span = uses[0][2]
        for _, _, need in uses[1:]:
            span = _union(span, need)
        is_local = self.first <= program.first[buffer] and program.last[buffer] <= self.last and not is_used_outside
        if span and is_local and program.owns(buffer):
            self.scratch[buffer] = span
            for place, access, _ in uses:
                mine = self.members[place].span
                axis = access.cuts[mine.along].axis
                self.grain = math.lcm(
                    self.grain, Fraction(mine.rate, axis.grain).denominator if axis and axis.grain > 1 else 1
                )
            return True
        self.buffers.append(buffer)
        writers = [place for place, access, _ in uses if access.writes]
        if not all(is_tiling(self.tasks[place], self.members[place].span, self.turns) for place in writers):
            return False
        return not writers or len(uses) == 1 or self._is_tiled(buffer)

    def _is_tiled(self, buffer: Buffer) -> bool:
        needs = {need for _, _, need in self._uses[buffer]}
        return (
            len(needs) == 1 and (need := needs.pop()) is not None and not need.halo and not need.rate * self.grain % 1
        )

    def _takeovers(self) -> Iterator[tuple[Buffer, Buffer]]:
        """An output can lie where an input does, if each turn is done with a tile before it writes that tile."""
        tiles = {buffer: tile for buffer in self.buffers if buffer.kind and (tile := self._tile_of(buffer))}
        for new in (buffer for buffer in tiles if self._uses[buffer][0][1].writes):
            for old in (buffer for buffer in tiles if buffer is not new and tiles[buffer] == tiles[new]):
                read, written = self._uses[old][-1][0], self._uses[new][0][0]
                if read < written or (read == written and (new, old) in self.tasks[read].takeovers):
                    yield new, old

    def _tile_of(self, buffer: Buffer) -> object:
        """Equal for buffers in which each turn has the same bytes."""
        need = self._uses[buffer][0][2]
        if not need or not self._is_tiled(buffer) or need.low or need.rate * self.turns != buffer.shape[need.along]:
            return None
        outer = buffer.shape[: need.along]
        return buffer.kind, need.along if None in buffer.shape else math.prod(filter(None, outer))

    # What it holds

    def body(self, thickness: int) -> Program:
        """One turn of the loop."""
        sizes = {buffer: self._scratch_bytes(buffer, thickness) for buffer in self.scratch}
        tasks = [
            replace(
                task,
                loops={loop: size for loop, size in task.loops.items() if loop != member.span.along},
                work=task.work * thickness // self.turns,
                takeovers=self._scratch_takeovers(task, member),
            )
            for task, member in zip(self.tasks, self.members, strict=True)
        ]
        return Program(tasks, sizes)

    def _scratch_bytes(self, buffer: Buffer, thickness: int) -> int:
        span, extent = self.scratch[buffer], buffer.shape[self.scratch[buffer].along] or 1
        rows = min(extent, int(span.rate * thickness) + span.halo)
        return (self.program.sizes[buffer] - buffer.padding) // extent * rows + buffer.padding

    def _scratch_takeovers(self, task: Task, member: Member) -> list[tuple[Buffer, Buffer]]:
        """Both must be just as large as the task's own slice."""
        needs = {access.buffer: need for access, need in zip(task.accesses, member.needs, strict=True)}
        return [
            pair
            for pair in task.takeovers
            if all(buffer in self.scratch and self.scratch[buffer] == needs[buffer] for buffer in pair)
        ]

    def scratch_lines(self) -> set[tuple[int, int]]:
        """For each member, the most scratch that is alive: so many bytes for each turn in a slice, and so many more."""
        steps = [
            _Slice(t.buffers, self._scratch_takeovers(t, m)) for t, m in zip(self.tasks, self.members, strict=True)
        ]
        slopes, rests = {}, {}
        for buffer, span in self.scratch.items():
            row = (self.program.sizes[buffer] - buffer.padding) // (buffer.shape[span.along] or 1)
            slopes[buffer], rests[buffer] = math.ceil(row * span.rate), row * span.halo + buffer.padding
        found = lives(steps, self.scratch, self.scratch)
        pairs = zip(levels(steps, found, slopes), levels(steps, found, rests), strict=True)
        return {(slope, rest) for (slope, _), (rest, _) in pairs}

    def levels_around(self, takes_over: bool) -> tuple[int, int]:
        """The bytes added since its start: the most outside the loop, and the whole buffers around the loop."""
        program = self.program
        steps: list[Step] = [*self.before, self if takes_over else _Slice(self.buffers, ()), *self.after]
        owned = {buffer for step in steps for buffer in step.buffers if buffer in program.sizes}
        new = {buffer for buffer in owned if program.first[buffer] >= self.first}
        mortal = {buffer for buffer in owned if program.last[buffer] <= self.last}
        heights = [during for during, _ in levels(steps, lives(steps, new, mortal), program.sizes)]
        whole = heights.pop(len(self.before))
        others = (height + task.inside for height, task in zip(heights, (*self.before, *self.after), strict=True))
        return max(others, default=whole), whole

    def work_at_each_cut(self) -> int:
        pairs = zip(self.tasks, (member.span for member in self.members), strict=True)
        return sum(task.work * min(span.halo, task.loops[span.along]) // task.loops[span.along] for task, span in pairs)


class _Slice(NamedTuple):
    buffers: Sequence[Buffer]
    takeovers: Sequence[tuple[Buffer, Buffer]]
    change: int = 0
