"""Which asynchronous work may still be using each buffer, at a point of a run on symbols.

Model: work holds the buffers that it names, on the paths where it started, until its covering wait.
Invariant: what might be a wait for it counts as one, so work that is still listed is certainly not waited for.
Not tried: work that has no covering wait, or that starts in a callee.
"""

from __future__ import annotations

from collections import defaultdict

from ir_opt.analysis.symbolic.conditions import Condition
from ir_opt.analysis.symbolic.machine import Machine
from ir_opt.analysis.symbolic.values import Buffer
from ir_opt.ir.effects import effects_of, timing_of
from ir_opt.ir.interfaces import Wait, holds
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType


class RunningWork:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._running: dict[Operation, dict[Buffer, Condition]] = {}
        self._users: defaultdict[Buffer, dict[Operation, None]] = defaultdict(dict)

    def on(self, buffer: Buffer) -> list[tuple[Operation, Condition]]:
        """The ops whose work may be using it, each with the paths where that is so."""
        users = self._users.get(buffer, ())
        return [(op, self._running[op][buffer]) for op in users if buffer in self._running.get(op, ())]

    def start(self, op: Operation) -> None:
        machine = self.machine
        waits, order = machine.analyses.waits, machine.analyses.order
        if machine.calls or op not in waits.covering:
            return
        tokens = (result for result in op.results if not isinstance(result.type, MemRefType))
        if not all(user in waits.concerned for token in tokens for user in token.users):
            return  # An op that we do not understand might wait for it.
        buffers = self._running.setdefault(op, {})
        for value in dict.fromkeys(value for inner in op.walk() for value in inner.operands):
            if isinstance(value.type, MemRefType) and order.defined_at(value) < order.positions[op]:
                for buffer, where in machine.candidates(machine.pointer(value)):
                    buffers[buffer] = machine.conditions.either(buffers.get(buffer, where), where)
                    self._users[buffer][op] = None

    def finish(self, op: Operation) -> None:
        """A wait ends the work that it covers. Unknown code that is given no buffer may end any."""
        if not self._running:
            return
        machine, wait = self.machine, timing_of(op).get(Wait)
        is_unknown = effects_of(op) is None and not any(isinstance(value.type, MemRefType) for value in op.operands)
        if not (is_unknown or (wait and holds(wait.applies, op))):
            return
        conditions, analyses = machine.conditions, machine.analyses
        conditions.spend(len(self._running))
        for work, buffers in list(self._running.items()):
            # In another trace than the work, a wait may cover it in ways that were not looked for.
            is_elsewhere = machine.calls or not analyses.order.in_one_trace(work, op)
            if is_unknown or is_elsewhere or analyses.waits.covering[work] is op:
                left = {buffer: conditions.without(where, machine.reach) for buffer, where in buffers.items()}
                self._running[work] = left
                if not any(left.values()):
                    del self._running[work]
