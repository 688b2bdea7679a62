"""Lets asynchronous work overlap what follows it.

Model: the work is walked where it starts. Then it is put back at its own peak, and stays there until its covering wait.
Work that depends on other work takes that work's place, with the higher of the two peaks.
Invariant: whatever point the work has really reached, it holds no more than is counted.
Not tried: order that comes from anything but tokens. Work with no covering wait never ends, not even for a caller.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from ir_opt.analysis.peak.ledger import Held, State
from ir_opt.analysis.peak.path import Path
from ir_opt.ir.operation import Operation

# Keeps a chain of tokens linear. Past it, work counts on top of the work that it depends on.
_MOST_HANDED_ON = 64


class Overlap:
    def __init__(self, path: Path) -> None:
        self.path, self.ledger = path, path.ledger
        self.waits = path.outline.analyses.waits
        self._covered: defaultdict[Operation, list[Operation]] = defaultdict(list)
        """By wait, the work that has started."""
        self._not_yet_made: dict[Operation, list[Held]] = {}
        """By work, what it leaves alive at its end but does not hold at its peak."""

    def wait(self, op: Operation) -> None:
        for work in self._covered.pop(op, ()):
            self._finish(work, op)

    @contextmanager
    def start(self, work: Operation) -> Iterator[None]:
        """Walk the op and its regions inside this."""
        path, wait = self.path, self.waits.covering.get(work)
        outer_highest, path.highest = path.highest, self.ledger.state
        first_made = len(path.made)
        inherited: list[Held] = []
        for earlier in self._taken_over_by(work):
            made = self._finish(earlier, work)
            inherited += made if self.waits.covering.get(earlier) is wait else ()
        yield
        highest = path.highest
        if highest.size > self.ledger.state.size:
            # Only a wait in the same block is sure to be walked before anything asks for the work's results.
            is_awaited_here = wait is not None and wait.block is work.block
            self._go_back(work, highest, {*inherited, *path.made[first_made:]} if is_awaited_here else set())
        if wait:
            self._covered[wait].append(work)
        path.highest = outer_highest and max(outer_highest, highest, key=lambda state: state.size)

    def _taken_over_by(self, work: Operation) -> Iterator[Operation]:
        for earlier in self.waits.prerequisites(work):
            count = len(self.path.in_flight[earlier]) + len(self._not_yet_made.get(earlier, ()))
            if count <= _MOST_HANDED_ON and self.waits.order.in_one_trace(earlier, work):
                yield earlier

    def _go_back(self, work: Operation, highest: State, may_withhold: set[Held]) -> None:
        for held in self.ledger.differences(highest):
            if held not in self.ledger.alive:
                if held.size:
                    self.path.add(Held(held.site, held.count, work=work))
            elif held in may_withhold and held.work is None:
                self.ledger.remove(held)
                self._not_yet_made.setdefault(work, []).append(held)

    def _finish(self, work: Operation, at: Operation) -> list[Held]:
        """Returns the buffers that only now count."""
        for held in self.path.in_flight.pop(work, ()):
            self.path.release(held, self.path.outline.position[at])
        made = self._not_yet_made.pop(work, [])
        for held in made:
            self.ledger.add(held)
        return made
