"""A block as a list of tasks on buffers, in which storage is not assigned yet.

Model: each overwrite starts a new `Buffer`, which is allocated by the first step that touches it and freed by the last.
A step may instead *take over* the storage of a buffer that dies there.
Invariant: `lives` decides that, both for counting and for writing the IR, so a plan holds what it was counted to hold.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension
from ir_opt.ir.values import Value
from ir_opt.passes.fit.cuts import Cut


@dataclass(eq=False)
class Buffer:
    """One value of a root. One with no root stands for something else that orders tasks, such as an op's results."""

    root: Value | None = None
    shape: Sequence[Dimension] = ()
    padding: int = 0
    """The bytes that its alignment adds."""
    kind: object = None
    """Equal for buffers that fit the same storage."""
    is_movable: bool = False
    """Only structured ops use it, so it may have any storage. Any other stays in its root, and keeps its own free."""
    model: Operation | None = None
    """Its allocation, or for one that a loop hands to the block, one like it."""
    is_handed_in: bool = False

    @property
    def allocation(self) -> Operation:
        """Its `model`, which any buffer that the block allocates has."""
        assert self.model
        return self.model


SHARED = Buffer()
"""All memory that may have more than one name, or that another thread may use."""
CHECKED = Buffer()
"""An assertion writes this, and all that it may guard reads it."""


class Access(NamedTuple):
    buffer: Buffer
    writes: bool
    value: Value | None = None
    """The root, or the view, that the op names."""
    number: int | None = None
    """Of the operand. None for a use in the op's regions."""
    cuts: Mapping[int, Cut] = {}
    """By loop. Each turn of another loop may touch all of it."""
    is_shared: bool = False


@dataclass(eq=False)
class Task:
    op: Operation
    accesses: Sequence[Access]
    loops: Mapping[int, int] = field(default_factory=dict)
    """The size of each loop that can be cut into slices without a change in any bit."""
    work: int = 0
    """Arithmetic operations."""
    takeovers: Sequence[tuple[Buffer, Buffer]] = ()
    """An output, and an input that goes in step with it."""
    is_structured: bool = False
    """It does nothing but set its outputs, or fail an assertion."""
    has_effects: bool = False
    """It stays in order with others like it, and nothing rises above it."""
    may_hold_more: bool = False
    """It allocates inside, by an amount that is only estimated. No memory is added around it."""
    inside: int = 0
    change: int = 0
    """What it leaves allocated, or frees, by itself."""

    @cached_property
    def buffers(self) -> Sequence[Buffer]:
        return list(dict.fromkeys(access.buffer for access in self.accesses))

    @cached_property
    def outputs(self) -> Sequence[Access]:
        return [access for access in self.accesses if access.writes and access.value]

    @cached_property
    def shared(self) -> frozenset[Buffer]:
        return frozenset(access.buffer for access in self.accesses if access.is_shared)

    @cached_property
    def writes(self) -> frozenset[Buffer]:
        return self._with_shared([access for access in self.accesses if access.writes])

    @cached_property
    def touches(self) -> frozenset[Buffer]:
        return self._with_shared(self.accesses)

    @staticmethod
    def _with_shared(accesses: Sequence[Access]) -> frozenset[Buffer]:
        return frozenset([*(each.buffer for each in accesses), *(SHARED for each in accesses if each.is_shared)])


class Step(Protocol):
    """A task, or a loop of them."""

    @property
    def buffers(self) -> Sequence[Buffer]: ...
    @property
    def takeovers(self) -> Sequence[tuple[Buffer, Buffer]]: ...
    @property
    def change(self) -> int: ...


class Life(NamedTuple):
    """What happens to storage at one step."""

    born: list[Buffer]
    taken: dict[Buffer, Buffer]
    """For a new buffer, the one whose storage it gets."""
    dying: list[Buffer]


def lives(steps: Sequence[Step], new: Container[Buffer]) -> list[Life]:
    found = [Life([], {}, []) for _ in steps]
    last: dict[Buffer, Life] = {}
    for step, life in zip(steps, found, strict=True):
        for buffer in step.buffers:
            if buffer not in last and buffer in new:
                life.born.append(buffer)
            last[buffer] = life
    for buffer, life in last.items():
        if buffer.is_movable and buffer in new:
            life.dying.append(buffer)
    for step, life in zip(steps, found, strict=True):
        for heir, old in step.takeovers:
            if heir in life.born and old in life.dying and old not in life.born:
                life.born.remove(heir)
                life.dying.remove(old)
                life.taken[heir] = old
    return found


def levels(steps: Sequence[Step], found: Sequence[Life], sizes: Mapping[Buffer, int]) -> Iterator[tuple[int, int]]:
    """The bytes added since the start: around each step while it runs, and after it."""
    level = 0
    for step, life in zip(steps, found, strict=True):
        during = level + sum(map(sizes.__getitem__, life.born))
        level = during + step.change - sum(map(sizes.__getitem__, life.dying))
        yield during, level


Shares = tuple[tuple[int, bool], ...]
"""For each loop, the dimension that it cuts, and whether its turns tile that."""


class Program:
    def __init__(self, tasks: Sequence[Task], sizes: Mapping[Buffer, int], cuts: Mapping[Buffer, Shares] = {}) -> None:
        self.tasks = tasks
        self.sizes = sizes
        """In bytes, of the buffers that it allocates. All others are there before it starts."""
        self.cuts = cuts
        """In the body of a new loop: how the loops around it have cut down each buffer."""
        self.last = {buffer: index for index, task in enumerate(tasks) for buffer in task.buffers}
        self.first = {buffer: index for index in reversed(range(len(tasks))) for buffer in tasks[index].buffers}
        counted = list(levels(tasks, lives(tasks, sizes), sizes))
        self.heights = [during + task.inside for task, (during, _) in zip(tasks, counted, strict=True)]
        self.between = [0, *(after for _, after in counted)]
        """The level before each task, and at the end."""
        self.peak = max(self.heights, default=0)
        self.work = sum(task.work for task in tasks)

    def levels_around(self, steps: Sequence[Step]) -> list[int]:
        """Of a plan for it."""
        return [during for during, _ in levels(steps, lives(steps, self.sizes), self.sizes)]

    def owns(self, buffer: Buffer) -> bool:
        """It allocates the buffer, and chooses where that lies."""
        return buffer.is_movable and buffer in self.sizes
