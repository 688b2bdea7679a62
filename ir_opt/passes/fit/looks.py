"""Tells which stretches of a program look alike, so that one's prices can serve for the other.

Invariant: a task's look has all that `groups` and `prices` can see of it, and no identity. A buffer is known by where
it was last touched.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from ir_opt.passes.fit.groups import LONGEST
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Buffer, Program


def looks_of(program: Program) -> Iterator[Hashable]:
    seen: dict[Buffer, tuple[int, int]] = {}
    for index, task in enumerate(program.tasks):
        accesses = []
        for number, access in enumerate(task.accesses):
            buffer = access.buffer
            earlier, seen[buffer] = seen.get(buffer), (index, number)
            link = earlier and (min(index - earlier[0], LONGEST + 1), earlier[1])
            traits = buffer.shape, buffer.padding, buffer.kind, buffer.is_movable, program.sizes.get(buffer)
            use = access.writes, access.value is None, access.number, access.is_shared, *access.cuts.items()
            role = program.last[buffer] == index, program.cuts.get(buffer), buffer is SHARED, buffer is CHECKED
            accesses.append((link, role, traits, use))
        takeovers = tuple(task.buffers.index(buffer) for pair in task.takeovers for buffer in pair)
        amounts = task.work, task.inside, task.change, task.has_effects, task.may_hold_more
        yield tuple(accesses), tuple(task.loops.items()), takeovers, amounts
