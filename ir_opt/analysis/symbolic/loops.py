"""Runs the ops that repeat their regions: a few times, with a way out after each.

Its model, its invariant and its limits are those of `machine.py`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, now
from ir_opt.analysis.symbolic.turns import EXACT_TURNS, Turns, least_turns
from ir_opt.analysis.symbolic.values import Arrival, Exit, Symbol, Unknown, birth_of, unrelated_sources_of
from ir_opt.ir.blocks import Region
from ir_opt.ir.interfaces.scalars import Counts, Outcomes
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

if TYPE_CHECKING:
    from ir_opt.analysis.symbolic.machine import Machine

_LESS = Outcomes(True, False, False)


def is_open(machine: Machine, test: Value) -> bool:
    """Whether a test may be taken to go either way: nothing is known of it, and nothing else depends on it."""
    return len(test.users) == 1 and machine.conditions.is_undecidable(machine.truth(test))


class LoopRun:
    def __init__(self, machine: Machine, op: Operation) -> None:
        self.machine, self.op = machine, op
        self.turns = Turns(machine, least_turns(machine.loop_depth))
        self.ways_out: list[Arrival] = []
        self._is_first_with_bounds = False

    def run(self) -> list[Arrival]:
        """Returns the ways to its results."""
        start = [self.machine.exit_at(self.op)]
        if len(self.op.regions) == 1:
            self._run_counted(start)
        else:
            self._run_tested(start)
        return self.ways_out

    def _run_counted(self, exits: list[Exit]) -> None:
        machine, (body,) = self.machine, self.op.regions
        lower, upper, step = self._bounds()
        (counter, *carried), values = body.blocks[0].arguments, None
        if isinstance(lower, int) and isinstance(upper, int) and isinstance(step, int) and step > 0:
            values = range(lower, upper, step)
        if values is not None and not values[EXACT_TURNS if machine.runs_exactly else self.turns.least :]:
            for value in values:
                self._turn(exits, TRUE)
                machine.symbols[counter] = value
                exits = self._run_region(body)
        else:
            machine.guesses += 1
            while exits and not self._has_run_enough(exits):
                self._turn(exits, self._has_turn(self.turns.count, lower, upper, step))
                self.turns.begin(carried)
                machine.symbols[counter] = Unknown(None)
                exits = self._run_region(body)
        self._turn(exits, FALSE)

    def _has_run_enough(self, exits: list[Exit]) -> bool:
        send, edges = self.machine.send, self.machine.analyses.edges.to_arguments
        return all(self.turns.are_enough(reach, send(edges.get(op, ()), operands)) for reach, op, operands in exits)

    def _bounds(self) -> list[Symbol]:
        counts = self.op.interface(Counts)
        counters = (counts and counts.counters(self.op)) or ()
        bounds = counters[0][1:] if len(counters) == 1 else (None, None, None)
        return [self.machine.of(b) if isinstance(b, Value) else Unknown(None) if b is None else b for b in bounds]

    def _has_turn(self, turn: int, lower: Symbol, upper: Symbol, step: Symbol) -> Condition:
        """Given that it had those before. Loops with the same bounds run equally often, as far as their first turns go.

        A later turn stands for many, so to tie two loops there would leave out some ways in which they end together.
        """
        if turn == 0:
            return self.machine.compare(_LESS, lower, upper)
        bounds = [bound for bound in (lower, upper, step) if isinstance(bound, int | Unknown)]
        if len(bounds) < 3 or not (sources := unrelated_sources_of(bounds)):  # Constants put the last turn far off.
            return self.machine.conditions.undecidable()
        key, tied, least = tuple(bounds), self.machine.tied_turns, self.turns.least
        self._is_first_with_bounds |= key not in tied
        is_tied = turn < min(tied.setdefault(key, least), least)
        if not (is_tied or self._is_first_with_bounds):
            return self.machine.conditions.undecidable()
        birth = birth_of(bounds) if is_tied else now()
        return self.machine.conditions.atom(Atom((key, turn), sources, frozenset(bounds[:2]), birth))

    def _run_tested(self, exits: list[Exit]) -> None:
        """The first region ends in a test: operand 0 of its terminator."""
        machine, (head, body) = self.machine, self.op.regions
        while exits:
            is_last = self._has_run_enough(exits)
            self._turn(exits, TRUE)
            self.turns.begin(head.blocks[0].arguments)
            if not (exits := self._run_region(head)):
                return
            test = exits[0].op.operands[0]
            if is_last:
                machine.guesses += 1
                self._turn(exits, FALSE if is_open(machine, test) else machine.truth(test))
                return
            self._turn(exits, machine.truth(test))
            exits = self._run_region(body)

    def _turn(self, exits: list[Exit], goes_on: Condition) -> None:
        """From the loop or its terminators into a region where the condition holds, and elsewhere to the results."""
        machine, onward = self.machine, []
        conditions, edges = machine.conditions, machine.analyses.edges
        for reach, op, operands in exits:
            if leaving := conditions.without(reach, goes_on):
                self.ways_out.append(Arrival(leaving, machine.send(edges.to_results.get(op, ()), operands)))
            if staying := conditions.both(reach, goes_on):
                onward.append(Arrival(staying, machine.send(edges.to_arguments.get(op, ()), operands)))
            if leaving and staying:
                machine.record_branch(self.op, [leaving, staying])
        machine.join(onward)

    def _run_region(self, region: Region) -> list[Exit]:
        machine = self.machine
        outer = machine.loop_depth, machine.turn
        machine.loop_depth, machine.turn = machine.loop_depth + 1, machine.reach
        exits = machine.run_region(region)
        machine.loop_depth, machine.turn = outer
        return exits
