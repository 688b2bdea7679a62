"""Gathers the tasks that one loop can run slice by slice.

A group grows backwards from its last task, along one of that task's loops. Each slice of a member needs some range of
its inputs, so a task that makes such an input can join, and make just that range. Ranges that overlap are *halos*, and
are made twice. A task that does not join runs before the loop if a member depends on it, and else after it.

Invariant: each element is still made from the same elements by the same steps in the same order. A buffer that only
members use shrinks to one slice. Of any other that a member writes, all members touch the same tile in each turn.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from ir_opt.passes.fit.spans import Span, need_of, ratio, supply_of, union
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Access, Buffer, Program, Shares, Task

LONGEST = 160
"""The most tasks that one group spans, which keeps the search linear."""
_ONLY_CHECKED = frozenset([CHECKED])


class Role(Enum):
    BEFORE = auto()
    MEMBER = auto()
    AFTER = auto()


class Member(NamedTuple):
    task: Task
    span: Span


@dataclass(slots=True)
class Use:
    """What the members do with one buffer."""

    need: Span | None
    last: int
    """The number of the member that touches it last. Members count from the group's end."""
    first: int
    """That of the member that touches it first."""
    is_one_tile: bool
    """All touch the same range, and no two turns do."""
    count: int = 0
    is_written: bool = False
    is_rewritten: bool = False
    """Some element is written in no turn, or in two."""

    @property
    def can_stay_whole(self) -> bool:
        return not self.is_written or (not self.is_rewritten and (self.count == 1 or self.is_one_tile))


class _Contacts:
    """What some tasks touch and write."""

    def __init__(self) -> None:
        self.touched: set[Buffer] = set()
        self.written: set[Buffer] = set()

    def add(self, task: Task) -> None:
        self.touched |= task.touches
        self.written |= task.writes

    def must_follow(self, earlier: Task) -> bool:
        """What an earlier assertion guards may wait for a later one too."""
        needed = earlier.touches - _ONLY_CHECKED
        return not (self.touched.isdisjoint(earlier.writes) and self.written.isdisjoint(needed))


class Group:
    """The lists start at the group's end."""

    def __init__(self, program: Program, last: int, loop: int) -> None:
        self.program, self.last, self.loop = program, last, loop
        self.first = last
        self.turns = program.tasks[last].loops[loop]
        """The size of that loop. A slice is a range of its turns."""
        self.grain = 1
        """The thinnest slice."""
        self.members: list[Member] = []
        self.before: list[Task] = []
        self.after: list[Task] = []
        self.uses: dict[Buffer, Use] = {}
        self.scratch: dict[Buffer, Span] = {}
        """The buffers that shrink to one slice."""
        self.outputs: list[Buffer] = []
        """The others that members start."""
        self._wanted: dict[Buffer, None] = {}
        """The inputs that could still shrink, if their producers joined."""
        self._unsettled: set[Buffer] = set()
        """Those that must."""
        self._in_loop, self._before_loop = _Contacts(), _Contacts()
        self._shared: set[Buffer] = set()
        """Those of the members that may be one another."""
        self._used_outside: set[Buffer] = set()
        self._may_need_guard = False

    @property
    def is_valid(self) -> bool:
        can_be_cut = self.grain < self.turns and self.turns % self.grain == 0
        return can_be_cut and len(self.members) > 1 and not self._unsettled

    def grow(self) -> Iterator[Role]:
        """Takes in one task after another, for as long as more could be saved."""
        tasks = self.program.tasks
        if self._join(tasks[self.last], Span(self.loop, 1)):
            yield Role.MEMBER
        while self._wanted and self.first > max(0, self.last - LONGEST):
            self.first -= 1
            if tasks[self.first].may_hold_more:
                return
            yield self._place(tasks[self.first])

    def _place(self, task: Task) -> Role:
        is_early = task.has_effects or self._before_loop.must_follow(task)
        if not is_early and (span := self._span_for(task)) and self._join(task, span):
            return Role.MEMBER
        self._used_outside.update(task.buffers)
        if not is_early and not self._in_loop.must_follow(task):
            self.after.append(task)
            return Role.AFTER
        self.before.append(task)
        self._before_loop.add(task)
        for buffer in task.buffers:
            self._wanted.pop(buffer, None)
        return Role.BEFORE

    def _span_for(self, task: Task) -> Span | None:
        """It makes what members need, or else it reads what they read, which then need not be kept for it."""
        made = [(output, self.uses[output.buffer].need) for output in task.outputs if output.buffer in self.uses]
        if not made:
            return self._span_of_reader(task)
        span = reduce(union, (need and supply_of(output, need) for output, need in made))
        return span if span and span.along in task.loops else None

    def _span_of_reader(self, task: Task) -> Span | None:
        for access in task.accesses:
            buffer = access.buffer
            if not (buffer in self._wanted and self._may_shrink(buffer) and (need := self.uses[buffer].need)):
                continue
            for loop, cut in access.cuts.items():
                if cut.axis and cut.axis.dimension == need.along and loop in task.loops:
                    span = Span(loop, ratio(task.loops[loop], self.turns))
                    return span if union(need_of(access, span), need) else None
        return None

    def _may_shrink(self, buffer: Buffer) -> bool:
        return self.ends_life_of(buffer) and buffer not in self._used_outside

    def ends_life_of(self, buffer: Buffer) -> bool:
        """The program frees it by the group's end."""
        return self.program.owns(buffer) and self.program.last[buffer] <= self.last

    def _join(self, task: Task, span: Span) -> bool:
        size = task.loops[span.along]
        is_tiling = span.tiles(size, self.turns)
        is_needed_whole = span.halo >= span.rate * self.turns
        if is_needed_whole or not (is_tiling or all(self._may_shrink(each.buffer) for each in task.outputs)):
            return False
        leaves_some_out = span.low > 0 or span.rate * self.turns + span.high < size
        if CHECKED in task.writes and (leaves_some_out or self._may_need_guard):
            return False  # Each assertion is still made, and before all that it may guard.
        shared = self._shared | task.shared
        if len(shared) > 1 and (SHARED in task.writes or SHARED in self._in_loop.written):
            return False
        self._shared = shared
        self._in_loop.add(task)
        self._may_need_guard |= any(each.buffer is CHECKED and not each.writes for each in task.accesses)
        self.grain = math.lcm(self.grain, span.rate.denominator)
        for access in (access for access in task.accesses if access.value):
            self._record(access, span, is_tiling)
        for buffer in task.buffers:
            if buffer in self.uses:
                self._settle(buffer, self.uses[buffer])
        self.members.append(Member(task, span))
        return True

    def _record(self, access: Access, span: Span, is_tiling: bool) -> None:
        need, number = need_of(access, span), len(self.members)
        if (use := self.uses.get(access.buffer)) is None:
            use = self.uses[access.buffer] = Use(need, number, number, need is not None and not need.halo)
        elif need != use.need:
            use.need, use.is_one_tile = union(need, use.need), False
        use.first, use.count = number, use.count + 1
        if access.writes:
            use.is_written, use.is_rewritten = True, use.is_rewritten or not is_tiling
        if need and (axis := access.cuts[span.along].axis) and axis.grain > 1:
            self.grain = math.lcm(self.grain, ratio(span.rate, axis.grain).denominator)

    def _settle(self, buffer: Buffer, use: Use) -> None:
        program = self.program
        starts_here = program.first[buffer] == self.first
        if starts_here and use.need and self._may_shrink(buffer):
            self.scratch[buffer] = use.need
        elif starts_here and buffer in program.sizes:
            self.outputs.append(buffer)
        if buffer in self.scratch or use.can_stay_whole:
            self._unsettled.discard(buffer)
        else:
            self._unsettled.add(buffer)
        if use.need and not starts_here and program.owns(buffer) and buffer not in self._before_loop.touched:
            self._wanted[buffer] = None
        else:
            self._wanted.pop(buffer, None)

    # Storage

    def takeovers(self, dying: Collection[Buffer]) -> list[tuple[Buffer, Buffer]]:
        """An output can lie where an input does, if each turn is done with a tile before it writes that tile."""
        found: dict[Buffer, Buffer] = {}
        for new in self.outputs:
            for old in (old for old in dying if old.kind == new.kind and old not in found and old not in self.outputs):
                read, written = self.uses[old].last, self.uses[new].first
                is_done = read > written or (read == written and (new, old) in self.members[read].task.takeovers)
                if is_done and self._tile_of(new) == self._tile_of(old) is not None:
                    found[old] = new
                    break
        return [(new, old) for old, new in found.items()]

    def _tile_of(self, buffer: Buffer) -> list[int] | None:
        """Equal for buffers of one kind in which each turn has the same bytes."""
        use, shape = self.uses[buffer], buffer.shape
        cuts = self._cuts_of(buffer, use.need) if use.need and use.is_one_tile else ()
        if not (cuts and all(tiles for _, tiles in cuts)):
            return None
        return [along if None in shape else math.prod(filter(None, shape[:along])) for along, _ in cuts]

    def _cuts_of(self, buffer: Buffer, span: Span) -> Shares:
        """By the loops around this one, and by this one."""
        return *self.program.cuts.get(buffer, ()), (span.along, span.tiles(buffer.shape[span.along], self.turns))

    def scratch_takeovers(self, member: Member) -> list[tuple[Buffer, Buffer]]:
        """Both must be just as large as the task's own slice."""
        task, span = member
        pairs = [pair for pair in task.takeovers if pair[0] in self.scratch and pair[1] in self.scratch]
        if not pairs:
            return []
        larger = {each.buffer for each in task.accesses if self.scratch.get(each.buffer) != need_of(each, span)}
        return [pair for pair in pairs if larger.isdisjoint(pair)]

    def row_bytes(self, buffer: Buffer) -> int:
        """Of a scratch buffer, for each subscript along its cut."""
        return (self.program.sizes[buffer] - buffer.padding) // (buffer.shape[self.scratch[buffer].along] or 1)

    def body(self, thickness: int) -> Program:
        """One turn of the loop."""
        sizes = {}
        for buffer, span in self.scratch.items():
            rows = min(buffer.shape[span.along] or 1, int(span.rate * thickness) + span.halo)
            sizes[buffer] = self.row_bytes(buffer) * rows + buffer.padding
        tasks = [
            replace(
                member.task,
                loops={loop: size for loop, size in member.task.loops.items() if loop != member.span.along},
                work=member.task.work * thickness // self.turns,
                takeovers=self.scratch_takeovers(member),
            )
            for member in reversed(self.members)
        ]
        return Program(tasks, sizes, {buffer: self._cuts_of(buffer, span) for buffer, span in self.scratch.items()})


def group_of(program: Program, first: int, last: int, loop: int) -> Group:
    """One that has been priced, grown again."""
    group = Group(program, last, loop)
    for _ in group.grow():
        if group.first == first:
            break
    assert group.is_valid
    return group
