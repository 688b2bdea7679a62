"""Gives each buffer that a function owns exactly one free on each path.

Callees come first. A family of buffers whose frees are right is left as it is; one that may leak is planned anew.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.functions import functions
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.frees.convention import Convention, Result
from ir_opt.passes.frees.families import Families, Obstacle, erase_free
from ir_opt.passes.frees.result_flags import add_result_flag
from ir_opt.passes.frees.returns import Returns
from ir_opt.passes.frees.transfer import Transfer


@dataclass(frozen=True)
class InsertDeallocations(BufferPass):
    """Add the missing frees, each at the earliest safe point."""

    name = "insert-deallocations"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        if root.parent and not root.has_trait(Trait.SYMBOL_TABLE):
            self._run_on_part(root, root.parent, context)
            return
        convention = self._convention(root, context)
        dropped = convention.dropped_results()
        if flagged := [(function, number) for function, number in dropped if convention.can_flag(function)]:
            for function, number in flagged:
                add_result_flag(function, number, convention.mentions[function])
            context.statistics["ownership flags added"] += len(flagged)
            context.analyses = ModuleAnalyses()  # The summaries know the old signatures.
            convention = self._convention(root, context)
        self._run_on_each(convention.callees_first, convention, dropped, context)

    def _run_on_part(self, part: Operation, module: Operation, context: PassContext) -> None:
        """The callers outside it decide what may be copied, but cannot be given a flag."""
        if (Convention, module) not in context.cache:
            context.cache[Convention, module] = self._convention(module, context)
            context.cache[Convention, module].expect_no_copies()
        self._run_on_each(functions(part), context.cache[Convention, module], (), context)

    def _run_on_each(
        self, functions: Iterable[Operation], convention: Convention, dropped: Collection[Result], context: PassContext
    ) -> None:
        for function in functions:
            context.function = function
            _insert(Families(context.analyses.of(function, self.conservative), convention), dropped, context)
            convention.ownerships.forget(function)
        context.function = None

    def _convention(self, root: Operation, context: PassContext) -> Convention:
        return Convention(functions(root), lambda function: context.analyses.of(function, self.conservative))


def _insert(families: Families, dropped: Collection[Result], context: PassContext) -> None:
    returns = Returns(families, dropped, context)
    leaks = {fault.buffer: None for fault in families.ownership.faults if fault.kind is FaultKind.LEAK}
    suspects = (*map(families.graph.node, leaks), *returns.in_need_of_plan(), *_never_freed(families, returns, dropped))
    chosen = {families.of[node] for node in suspects if node in families.of}
    owners, sources, old_frees = families.plan(chosen)
    for source in families.sources:
        may_leak = source in leaks or source not in families.may_be_freed
        if may_leak and families.of[source] in chosen and source not in sources:
            context.report(_warning(source, families))
    families.convention.rely_on(sources, families.analyses)
    returns.prepare(sources)
    Transfer(owners, sources, context).carry_out(returns.settle)
    for free in old_frees:
        erase_free(free)
    context.statistics["frees replaced"] += len(old_frees)
    families.convention.owned[families.analyses.function] = returns.owned


def _never_freed(families: Families, returns: Returns, dropped: Collection[Result]) -> Iterator[Node]:
    """They count even where the checker cannot follow them."""
    leaving, callee = families.graph.ancestors(returns.nodes.values()), families.analyses.calls.callee
    calls = dict.fromkeys(filter(None, (result.defining_op for result in families.calls.flags)))
    newly_flagged = {result for op in calls for n, result in enumerate(op.results) if (callee(op), n) in dropped}
    for source in families.sources:
        is_unchecked = source in newly_flagged or not families.ownership.is_complete
        is_forgotten = source not in leaving and source not in families.may_be_freed
        if is_forgotten or (is_unchecked and not families.frees[families.of[source]]):
            yield source


def _warning(source: Value, families: Families) -> Diagnostic:
    assert source.defining_op
    reason, culprit = families.obstacles.get(source, Obstacle("it may be another buffer that cannot be freed"))
    notes = (note("here", culprit.position),) if culprit else ()
    message = f"{source.name or 'this buffer'} gets no free: {reason}"
    return Diagnostic("warning", message, source.defining_op.position, notes)
