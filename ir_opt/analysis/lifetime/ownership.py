"""Whether each buffer is alive or freed at each op, on which paths, and who has to free it.

Model: one forward run on symbols. A buffer knows the condition under which it exists, and that under which it is
freed; a memref knows the condition under which it is each buffer. Ownership flags and address comparisons are
conditions like any other. A function owns what it allocates, and borrows its arguments.
Invariant: a fault is *certain* only if some inputs lead to it however the undecidable conditions turn out.
It takes no reasoning about last uses from the passes, so it can judge them.
Not tried: buffers behind unknown ops or in memory other than a short local list, and what
`symbolic/machine.py` leaves out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.faults import Fault, FaultKind
from ir_opt.analysis.lifetime.tracker import Tracker
from ir_opt.analysis.symbolic.conditions import TooComplex
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

__all__ = ["Fault", "FaultKind", "Ownership", "Ownerships"]

_DEEPEST_CHAIN = 8


class Ownership(NamedTuple):
    faults: list[Fault]
    is_complete: bool
    """False if the function has too many paths to follow."""
    foreign_frees: set[Operation]
    """The ops that may free a buffer that is not known to be the function's own."""
    own_frees: Mapping[Operation, Collection[Value]]
    """For an op, the function's own buffers that it may free. One that a callee made goes by a result of the call."""
    consumed: set[int]
    """The arguments that it frees on every path."""
    unfollowed: list[Value]
    """Its own buffers that may be freed in ways that cannot be seen."""


class Ownerships:
    """Of the functions of a module. A pass that changes a function's frees must `forget` it."""

    def __init__(self, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self.analyses_of = analyses_of
        self._found: dict[Operation, Ownership] = {}
        self._depth = 0

    def of(self, function: Operation) -> Ownership:
        if function not in self._found:
            analyses = self.analyses_of(function)
            # This stands in a recursion, and where the analysis gives up.
            self._found[function] = nothing = Ownership([], False, set(analyses.aliases.freeing), {}, set(), [])
            run = Tracker(analyses, self.analyses_of, self.consumed_by)
            try:
                run.run()
                is_complete = not run.has_skipped_turns
            except TooComplex:
                is_complete = False
            faults = list(run.faults.values())
            complete = Ownership(faults, True, run.foreign_frees, run.own_frees, run.consumed, list(run.unfollowed))
            self._found[function] = complete if is_complete else nothing._replace(faults=faults)
        return self._found[function]

    def consumed_by(self, callee: Operation) -> set[int]:
        self._depth += 1
        consumed = self.of(callee).consumed if self._depth < _DEEPEST_CHAIN or callee in self._found else set()
        self._depth -= 1
        return consumed

    def forget(self, function: Operation) -> None:
        self._found.pop(function, None)
