"""Gives each buffer that a function owns exactly one free on each path.

Callees come first. A family of buffers whose frees are right is left as it is; one that may leak is planned anew.
Where that changes what could be done for another function, a further round follows.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.flow.call_graph import CallGraph
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.cleanup import is_erased
from ir_opt.passes.frees.convention import Convention, Result
from ir_opt.passes.frees.families import Families, Obstacle, erase_free
from ir_opt.passes.frees.result_flags import add_result_flag
from ir_opt.passes.frees.returns import Returns, Warnings, unowned_warning
from ir_opt.passes.frees.transfer import OwnershipTransfer
from ir_opt.passes.signatures import named_besides_calls

_MOST_ROUNDS = 4
_SHARES_A_FREE = Obstacle("it may be another buffer that cannot be freed")


@dataclass(frozen=True)
class InsertDeallocations(BufferPass):
    """Add the missing frees, each at the earliest safe point."""

    name = "insert-deallocations"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        if root.parent and not root.has_trait(Trait.SYMBOL_TABLE):
            last = self._run_on_part(root, root.parent, context)
        else:
            last = self._run_on_whole(root, context)
        for warning in last.warnings.values():
            context.report(warning)

    def _run_on_whole(self, root: Operation, context: PassContext) -> _Round:
        """Returns the last round, whose warnings are those that still hold."""
        convention = self._convention(root, context)
        last = self._run_round(root, convention, convention.leaks_in_callers(), context)
        for _ in range(_MOST_ROUNDS - 1):
            if last.may_enable_more:
                context.analyses = ModuleAnalyses()
                last = self._run_round(root, self._convention(root, context), last.known_leaks, context)
        return last

    def _run_round(self, root: Operation, convention: Convention, leaks: set[Value], context: PassContext) -> _Round:
        dropped = convention.dropped_results()
        if flagged := _flaggable(dropped, convention, root):
            for function, number in flagged:
                add_result_flag(function, number, convention.mentions[function])
            context.statistics["ownership flags added"] += len(flagged)
            context.analyses = ModuleAnalyses()  # The summaries know the old signatures.
            convention = self._convention(root, context)
        done = _Round(convention, dropped, leaks, context)
        done.run(convention.callees_first, self.conservative)
        for function, number in convention.dropped_results():  # Among them, those that turned out not to be owned.
            way_out = context.analyses.of(function, self.conservative).edges.returns[0]
            done.warnings.setdefault((function, number), unowned_warning((function, number), way_out))
        return done

    def _run_on_part(self, part: Operation, module: Operation, context: PassContext) -> _Round:
        """The callers outside it decide what may be copied, but cannot be given a flag."""
        if (Convention, module) not in context.cache:
            context.cache[Convention, module] = self._convention(module, context)
            context.cache[Convention, module].expect_no_copies()
        done = _Round(context.cache[Convention, module], (), set(), context)
        done.run(functions(part), self.conservative)
        return done

    def _convention(self, root: Operation, context: PassContext) -> Convention:
        call_graph = CallGraph(functions(root), context.analyses.of(root, self.conservative).calls.callee)
        return Convention(call_graph, lambda function: context.analyses.of(function, self.conservative))


def _flaggable(results: Iterable[Result], convention: Convention, root: Operation) -> list[Result]:
    found = [(function, number) for function, number in results if convention.can_flag(function)]
    named = named_besides_calls(root) if found else set()
    return [(function, number) for function, number in found if function not in named]


class _Round:
    """One walk over the functions, under one convention."""

    def __init__(
        self, convention: Convention, dropped: Collection[Result], known_leaks: set[Value], context: PassContext
    ) -> None:
        self.convention, self.dropped, self.context = convention, dropped, context
        self.known_leaks = known_leaks
        """The buffers that leaked at the start, and have got no free since."""
        self.warnings: Warnings = {}
        self.may_enable_more = False
        """A copy parts buffers that were one, and a free that goes may have been all that used another's result."""

    def run(self, functions: Iterable[Operation], conservative: bool) -> None:
        for function in functions:
            self.context.function = function
            self._insert(Families(self.context.analyses.of(function, conservative), self.convention))
            self.convention.forget(function)
        self.context.function = None

    def _insert(self, families: Families) -> None:
        convention, context = self.convention, self.context
        returns = Returns(families, self.dropped, self.warnings, context)
        leaks = {fault.buffer: None for fault in families.ownership.faults if fault.kind is FaultKind.LEAK}
        leaks |= {buffer: None for buffer in families.ownership.unfollowed if buffer in self.known_leaks}
        never_freed = _never_freed(families, returns, self.dropped)
        suspects = (*map(families.graph.node, leaks), *returns.in_need_of_plan(), *never_freed)
        chosen = {families.of[node] for node in suspects if node in families.of}
        owners, sources, old_frees = families.plan(chosen)
        for source in families.sources:
            may_leak = source in leaks or source not in families.may_be_freed
            if may_leak and families.of[source] in chosen and source not in sources:
                self._warn(source, families.obstacles.get(source, _SHARES_A_FREE))
        for result in convention.untaken(families.analyses):
            if result not in families.may_be_freed:
                self._warn(result, Obstacle("the call is asynchronous, or may reach a function that only lends it"))
        self.known_leaks.difference_update(sources)
        convention.rely_on(sources, families.analyses)
        returns.prepare(sources)
        OwnershipTransfer(owners, sources, context, {*returns.flags, *returns.copied}).carry_out(returns.settle)
        for free in old_frees:
            erase_free(free)
        context.statistics["frees replaced"] += len(old_frees)
        convention.owned[families.analyses.function] = returns.owned
        self.may_enable_more |= returns.has_copied and any(convention.mentions.values())
        if old_frees:
            self.may_enable_more |= any(op.results for op in families.graph.freeing if not is_erased(op))

    def _warn(self, buffer: Value, obstacle: Obstacle) -> None:
        assert buffer.defining_op
        notes = (note("here", obstacle.op.position),) if obstacle.op else ()
        message = f"{buffer.name or 'this buffer'} gets no free: {obstacle.reason}"
        self.warnings[buffer] = Diagnostic("warning", message, buffer.defining_op.position, notes)


def _never_freed(families: Families, returns: Returns, dropped: Collection[Result]) -> Iterator[Node]:
    """They count even where the checker cannot follow them."""
    leaving, callee = families.graph.ancestors(returns.nodes.values()), families.analyses.calls.callee
    calls = dict.fromkeys(filter(None, (result.defining_op for result in families.calls.flags)))
    newly_flagged = {result for op in calls for n, result in enumerate(op.results) if (callee(op), n) in dropped}
    unchecked = {*newly_flagged, *families.ownership.unfollowed}
    for source in families.sources:
        is_unchecked = source in unchecked or not families.ownership.is_complete
        is_forgotten = source not in leaving and source not in families.may_be_freed
        if is_forgotten or (is_unchecked and not families.frees[families.of[source]]):
            yield source
