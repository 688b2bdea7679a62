"""The buffers that are alive on one path through a function."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto

from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Kind(StrEnum):
    HEAP = auto()
    STACK = auto()
    RETURNED = auto()
    """By a call."""
    CALL = auto()
    """All that a callee holds at its own peak."""
    LEAKED = auto()
    """By a call."""
    BORROWED = auto()
    """An argument, which counts for nothing here."""


@dataclass(eq=False, slots=True)
class Site:
    """Where buffers come from, and the positions between which one of them may be alive."""

    op: Operation
    value: Value | None
    kind: Kind
    size: int | None
    start: int
    end: int | None = None
    """None until one is freed."""

    def extend_to(self, position: int) -> None:
        self.end = max(position, self.start, self.end or 0)


@dataclass(eq=False, slots=True)
class Held:
    """What one run of a site made, or `count` runs of it."""

    site: Site
    count: int = 1
    last_owner: Value | None = None
    """Of the other values that may be this buffer, the one that is freed or returned last."""

    @property
    def size(self) -> int:
        return self.count * (self.site.size or 0)


class State:
    """A set of buffers, held as the one change that makes it from an earlier set."""

    __slots__ = ("changed", "depth", "previous", "size")

    def __init__(self, previous: State | None = None, changed: Held | None = None, size: int = 0) -> None:
        self.previous = previous or self
        self.changed = changed
        self.size = size
        self.depth: int = previous.depth + 1 if previous else 0


class Ledger:
    """Remembering a state is O(1), and going to one costs the changes that lie between the two."""

    def __init__(self) -> None:
        self.state = State()
        self.alive: set[Held] = set()

    def add(self, held: Held) -> None:
        self.alive.add(held)
        self.state = State(self.state, held, self.state.size + held.size)

    def remove(self, held: Held) -> None:
        self.alive.remove(held)
        self.state = State(self.state, held, self.state.size - held.size)

    def go_to(self, state: State) -> None:
        here, there, self.state = self.state, state, state
        while here is not there:
            if here.depth < there.depth:
                here, there = there, here
            assert here.changed
            self.alive ^= {here.changed}
            here = here.previous
