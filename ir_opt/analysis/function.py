"""The owner of a function's analyses: each is computed on demand, once, and dropped when any IR changes.

A result describes the IR as it was when it was asked for. A pass may go on using one that it holds for as long
as its own rewrites leave it true; asking again always gives a current one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

from ir_opt.analysis.alias.asynchrony import Waits
from ir_opt.analysis.alias.build import build_aliases
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.alias.views import ViewRoots
from ir_opt.analysis.flow.edges import ValueEdges
from ir_opt.analysis.flow.graphs import reverse_postorder
from ir_opt.analysis.flow.guards import Guards
from ir_opt.analysis.flow.order import ProgramOrder, ops_in
from ir_opt.analysis.lifetime.extents import Extents
from ir_opt.analysis.lifetime.fences import Fences
from ir_opt.ir import revision
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation

if TYPE_CHECKING:  # Moving frees needs neither, and should start quickly.
    from ir_opt.analysis.access.dependences import Dependences
    from ir_opt.analysis.lifetime.history import Histories
    from ir_opt.analysis.lifetime.intervals import Intervals

T = TypeVar("T")


class analysis(Generic[T]):
    """A property of `FunctionAnalyses` that is kept until the IR changes."""

    def __init__(self, compute: Callable[[FunctionAnalyses], T]) -> None:
        self._compute = compute

    def __get__(self, analyses: FunctionAnalyses, owner: type) -> T:
        return analyses.get(self._compute)


class FunctionAnalyses:
    def __init__(self, function: Operation, calls: CallSummaries) -> None:
        self.function = function
        self.calls = calls
        self._revision = revision.current
        self._results: dict[object, object] = {}

    def get(self, compute: Callable[[FunctionAnalyses], T]) -> T:
        """The result of any analysis, such as one that few runs need and so is not imported here."""
        if self._revision != revision.current:
            self._revision, self._results = revision.current, {}
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]  # type: ignore[return-value]

    @analysis
    def order(self) -> ProgramOrder:
        return ProgramOrder(self.function)

    @analysis
    def edges(self) -> ValueEdges:
        return ValueEdges(self.order)

    @analysis
    def guards(self) -> Guards:
        return Guards(self.order)

    @analysis
    def views(self) -> ViewRoots:
        return ViewRoots(self.order)

    @analysis
    def waits(self) -> Waits:
        return Waits(self.order)

    @analysis
    def aliases(self) -> AliasGraph:
        return build_aliases(self.order, self.views, self.edges, self.waits, self.calls)

    @analysis
    def fences(self) -> Fences:
        return Fences(self.aliases, self.calls.conservative)

    @analysis
    def histories(self) -> Histories:
        from ir_opt.analysis.lifetime.history import Histories

        return Histories(self.aliases, self.fences, self.edges, self.calls)

    @analysis
    def dependences(self) -> Dependences:
        from ir_opt.analysis.access.dependences import Dependences

        return Dependences(self.histories, self.calls)

    @analysis
    def extents(self) -> Extents:
        return Extents(self.aliases)

    @analysis
    def intervals(self) -> Intervals:
        from ir_opt.analysis.lifetime.intervals import Intervals

        return Intervals(self.aliases, self.edges, self.extents.tree)

    def dump(self, what: str) -> str:
        """ "aliases", "summary" or "histories", for people and tests to read."""
        from ir_opt.analysis.dump import DUMPS

        return "".join(f"{line}\n" for line in DUMPS[what](self))


class ModuleAnalyses:
    """Hands out the analyses of each function, and shares the call summaries among them.

    The summaries are kept while one pass changes the IR, so make a new one of these for the next pass if it `is_stale`.
    """

    def __init__(self) -> None:
        self._made_at = self._used_at = revision.current
        self._calls: dict[bool, CallSummaries] = {}
        self._functions: dict[tuple[Operation, bool], FunctionAnalyses] = {}

    @property
    def is_stale(self) -> bool:
        return self._made_at != revision.current

    def of(self, function: Operation, conservative: bool = False) -> FunctionAnalyses:
        if self._used_at != revision.current:
            self._used_at, self._functions = revision.current, {}
        if conservative not in self._calls:
            self._calls[conservative] = CallSummaries(conservative, lambda f, calls: FunctionAnalyses(f, calls).aliases)
        if (function, conservative) not in self._functions:
            self._functions[function, conservative] = FunctionAnalyses(function, self._calls[conservative])
        return self._functions[function, conservative]

    def with_callees(self, callers: Iterable[Operation]) -> list[Operation]:
        """Some functions and all that they lead to. Each comes after those that it calls, except round a cycle."""

        def callees(function: Operation) -> list[Operation]:
            found = (self.of(function).calls.callee(op) for op in ops_in(function) if op.implements(Call))
            return [callee for callee in found if callee][::-1]

        return reverse_postorder([*callers][::-1], callees)[::-1]
