"""Decides how many turns of a loop to run.

Model: a turn starts from what the loop carries, in its arguments and in the lists that it stores to, and from what it
has freed. Counters are soon forgotten, so there are only so many such states.
Invariant: a loop ends only where earlier turns cover the state of the next, or else the machine `has_skipped_turns`.
The passes rest on that, since they take a fault that is not found to be absent.
Not tried: what `states.py` leaves out.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from ir_opt.analysis.symbolic.conditions import Condition, TooComplex, now
from ir_opt.analysis.symbolic.states import Start, State, StateReader, is_covered
from ir_opt.analysis.symbolic.values import Address, Bindings, Buffer, Pointer, Symbol, Unknown
from ir_opt.ir.values import Value

if TYPE_CHECKING:
    from ir_opt.analysis.symbolic.machine import Machine

EXACT_TURNS = 64
_TURNS_WITH_COUNTERS = 2
_MOST_STATES = 20


def least_turns(depth: int) -> int:
    """Four show each way that two or three buffers can take turns. Inner loops get fewer, since theirs multiply."""
    return max(4 - depth, 2)


class Turns:
    """Of one run of a loop."""

    def __init__(self, machine: Machine, least: int) -> None:
        self._machine, self.least = machine, least
        self._start = Start(now(), len(machine.conditions.atoms), len(machine.buffers))
        self._first_change = len(machine.changes)
        self._states: list[State] = []
        """Of the turns from the `least` on. Each of those stands for any later one, such as the last."""
        self.count = 0

    def are_enough(self, reach: Condition, carried: Bindings) -> bool:
        """Whether to do without a turn that starts from these."""
        machine = self._machine
        if not self._states:
            return False
        state, conditions = self._state(reach, carried), machine.conditions
        # A proof that is too hard must not use up the steps for the rest of the function.
        steps, conditions.steps = conditions.steps, machine.steps_for_proofs
        try:
            if is_covered(state, self._states, conditions, self._start):
                return True
            gives_up = len(self._states) > _MOST_STATES
        except TooComplex:
            gives_up = True
        finally:
            machine.steps_for_proofs, conditions.steps = conditions.steps, steps
        machine.has_skipped_turns |= gives_up
        return gives_up

    def begin(self, carried: Sequence[Value]) -> None:
        machine = self._machine
        self.count += 1
        if machine.runs_exactly and self.count <= EXACT_TURNS:
            return
        if self.count > _TURNS_WITH_COUNTERS or self.count >= self.least:
            self._forget_counters(carried)
        if self.count >= self.least:
            bindings = {value: machine.of(value) for value in carried}
            self._forget_about_buffers(self._places(bindings).values())
            self._states.append(self._state(machine.reach, bindings))

    def _forget_counters(self, carried: Sequence[Value]) -> None:
        machine = self._machine
        machine.guesses += 1
        for value in carried:
            if isinstance(machine.of(value), int | Unknown):
                machine.define(value, Unknown(None))
        for buffer, index in self._changes():
            if buffer.elements and index is not None and isinstance(buffer.elements[index], int | Unknown):
                buffer.elements[index] = Unknown(None)

    def _forget_about_buffers(self, symbols: Iterable[Symbol]) -> None:
        """What no state tells of the loop's own: their elements, and how comparisons of their addresses came out."""
        for symbol in symbols:
            pointer = symbol.pointer if isinstance(symbol, Address) else symbol
            for buffer in pointer.buffers if isinstance(pointer, Pointer) else ():
                if buffer.number >= self._start.first_buffer:
                    self._machine.stop_following_list(buffer)
                    buffer.birth = now()

    def _changes(self) -> Iterable[tuple[Buffer, int | None]]:
        """What the loop has done to the buffers from before it."""
        changes = self._machine.changes[self._first_change :]
        return dict.fromkeys((buffer, index) for buffer, index in changes if buffer.number < self._start.first_buffer)

    def _places(self, carried: Bindings) -> dict[Hashable, Symbol]:
        stored = (((b, n), b.elements[n]) for b, n in self._changes() if b.elements and n is not None)
        return dict((*carried.items(), *stored))

    def _state(self, reach: Condition, carried: Bindings) -> State:
        conditions, changed = self._machine.conditions, dict.fromkeys(buffer for buffer, _ in self._changes())
        reach = conditions.without(reach, self._machine.stopped)
        return StateReader(conditions, self._start).read(reach, self._places(carried), changed)
