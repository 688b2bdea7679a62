"""Decides how many turns of a loop to run.

Model: a turn starts from what the loop carries, in its arguments and in the lists that it stores to. The *outline* of
that is the allocations that each memref may come from, and each flag or counter that is known. Counters are soon
forgotten, so the outlines repeat.
Invariant: a loop ends only where the next turn would start from an outline that has run, or else the machine
`has_skipped_turns`. The passes rest on that, since they take a fault that is not found to be absent.
Not tried: what tells two turns of one outline apart, such as how two unknown flags are related.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from ir_opt.analysis.symbolic.conditions import TRUE
from ir_opt.analysis.symbolic.values import Address, Buffer, Pointer, Symbol, Truth, Unknown
from ir_opt.ir.values import Value

if TYPE_CHECKING:
    from ir_opt.analysis.symbolic.machine import Machine

EXACT_TURNS = 64
_TURNS_WITH_COUNTERS = 2
_MOST_OUTLINES = 24


def least_turns(depth: int) -> int:
    """Four show each way that two or three buffers can take turns. Inner loops get fewer, since theirs multiply."""
    return max(4 - depth, 2)


class Turns:
    """Of one run of a loop."""

    def __init__(self, machine: Machine, least: int) -> None:
        self._machine, self.least = machine, least
        self._first_store, self._first_buffer = len(machine.stores), len(machine.buffers)
        self._outlines: set[Hashable] = set()
        self.count = 0

    def are_enough(self, carried: Iterable[Symbol]) -> bool:
        """Whether to do without a turn that starts from these."""
        if self._machine.runs_exactly or self.count < self.least:
            return False
        forgotten = (Unknown(None) if isinstance(symbol, int) else symbol for symbol in self._state(carried))
        if tuple(map(_outline, forgotten)) in self._outlines:
            return True
        is_endless = len(self._outlines) >= _MOST_OUTLINES
        self._machine.has_skipped_turns |= is_endless
        return is_endless

    def begin(self, carried: Sequence[Value]) -> None:
        machine = self._machine
        self.count += 1
        if machine.runs_exactly and self.count <= EXACT_TURNS:
            return
        if self.count > _TURNS_WITH_COUNTERS or self.count >= self.least:
            self._forget_counters(carried)
        self._outlines.add(tuple(map(_outline, self._state(map(machine.of, carried)))))

    def _forget_counters(self, carried: Sequence[Value]) -> None:
        """The turn then stands for any later one, such as the last."""
        machine = self._machine
        machine.guesses += 1
        for value in carried:
            if isinstance(machine.of(value), int | Unknown):
                machine.define(value, Unknown(None))
        for buffer, index in self._stored():
            if buffer.elements and isinstance(buffer.elements[index], int | Unknown):
                buffer.elements[index] = Unknown(None)

    def _stored(self) -> Iterable[tuple[Buffer, int]]:
        """The elements that the loop has set, of lists from before it."""
        stores = self._machine.stores[self._first_store :]
        return dict.fromkeys((buffer, index) for buffer, index in stores if buffer.number < self._first_buffer)

    def _state(self, carried: Iterable[Symbol]) -> list[Symbol]:
        return [*carried, *(buffer.elements[index] for buffer, index in self._stored() if buffer.elements)]


def _outline(symbol: Symbol) -> Hashable:
    match symbol:
        case Pointer(buffers) | Address(Pointer(buffers)):
            return frozenset(buffer.value for buffer in buffers)
        case Truth(condition):
            return condition if condition <= TRUE else None
    return symbol if isinstance(symbol, int) else None
