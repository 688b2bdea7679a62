"""The buffers that are alive on one path through a function.

Model: a set of buffers is one change to an earlier set, so all the states of a walk form a tree.
Invariant: `alive` is the set of the current state, whose `size` is the sum of their bytes.
Not tried: which value is which buffer. `path.py` keeps that.
"""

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
    work: Operation | None = None
    """Set if it counts only because this asynchronous work may not have freed it yet. No value is such a buffer."""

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
        self.alive.symmetric_difference_update(self.differences(state))
        self.state = state

    def differences(self, state: State) -> list[Held]:
        """The buffers that are alive either now or in `state`, but not in both."""
        is_different: dict[Held, bool] = {}
        here, there = self.state, state
        while here is not there:
            if here.depth < there.depth:
                here, there = there, here
            assert here.changed
            is_different[here.changed] = not is_different.get(here.changed)
            here = here.previous
        return [held for held, differs in is_different.items() if differs]
