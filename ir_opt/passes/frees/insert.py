"""Gives each buffer that a function owns exactly one free on each path.

A family of buffers whose frees are right is left as it is. One that leaks is planned anew.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.functions import describe, functions
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.cleanup import erase_unused
from ir_opt.passes.frees.convention import Convention, Result, way_to_free
from ir_opt.passes.frees.families import Families, Obstacle, erase_free
from ir_opt.passes.frees.result_flags import add_result_flag, is_private, result_flags
from ir_opt.passes.frees.transfer import Transfer
from ir_opt.rewrite.maker import HEAP, Flag, Maker


@dataclass(frozen=True)
class InsertDeallocations(BufferPass):
    """Add the missing frees, each at the earliest safe point."""

    name = "insert-deallocations"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        convention = self._convention(root, context)
        dropped = convention.dropped_results()
        # Only in a whole symbol table are all the calls in sight.
        if root.has_trait(Trait.SYMBOL_TABLE) and _add_result_flags(dropped, convention, context):
            context.analyses = ModuleAnalyses()
            convention = self._convention(root, context)
        for function in convention.callees_first:
            context.function = function
            families = Families(context.analyses.of(function, self.conservative), convention)
            _Insertion(families, dropped, context).run()
            convention.ownerships.forget(function)
        context.function = None

    def _convention(self, root: Operation, context: PassContext) -> Convention:
        return Convention(functions(root), lambda function: context.analyses.of(function, self.conservative))


def _add_result_flags(dropped: Collection[Result], convention: Convention, context: PassContext) -> bool:
    flagged = [(function, number) for function, number in dropped if convention.can_flag(function)]
    for function, number in flagged:
        ends = (block.last for block in function.regions[0].blocks)
        returns = [op for op in ends if op and op.has_trait(Trait.RETURN)]
        add_result_flag(function, number, returns, convention.mentions[function])
        context.statistics["ownership flags added"] += 1
    return bool(flagged)


class _Insertion:
    """In one function, whose callees have had their turn."""

    def __init__(self, families: Families, dropped: Collection[Result], context: PassContext) -> None:
        self.families, self.context, self.graph = families, context, families.graph
        self.function = function = families.analyses.function
        self.copied, self.flags = families.convention.copied[function], result_flags(function)
        self.returned = [
            (op, number, self.graph.node(value))
            for op in self.graph.returns
            for number, value in enumerate(op.operands)
            if isinstance(value.type, MemRefType)
        ]
        self.dropped = {number for _, number, _ in self.returned if (function, number) in dropped}
        self.borrowed: dict[int, Operation | None] = {}
        """The results that callers do not own, each with the return to warn at."""
        self.unplanned: Collection[Node] = ()

    def run(self) -> None:
        families, chosen = self.families, self._choose()
        owners, sources, old_frees = families.plan(chosen)
        self._warn_of_buffers([s for s in families.sources if families.of[s] in chosen and s not in sources])
        self.unplanned = families.descendants([source for source in families.sources if source not in sources])
        self._note_doubtful_results()
        kinds = self._kinds_of_results()
        Transfer(owners, sources, self.context).carry_out(self._at_return)
        for free in old_frees:
            erase_free(free)
        self.context.statistics["frees replaced"] += len(old_frees)
        self._warn_of_results()
        families.convention.owned[self.function] = {n: kind for n, kind in kinds.items() if n not in self.borrowed}

    def _choose(self) -> set[Node]:
        """The families to plan anew."""
        families, graph, ownership = self.families, self.graph, self.families.ownership
        must_be_owned = {node for _, number, node in self.returned if number in self.copied}
        suspects = [
            (graph.node(fault.buffer), fault.is_certain)
            for fault in ownership.faults
            if fault.kind is FaultKind.LEAK
            or (fault.kind is FaultKind.RETURNS_BORROWED and graph.node(fault.buffer) in must_be_owned)
        ]
        suspects += [
            (node, True) for _, number, node in self.returned if number in self.dropped and number in self.flags
        ]
        leaving = graph.ancestors(node for _, _, node in self.returned) if ownership.is_complete else ()
        suspects += [(s, False) for s in families.sources if s not in leaving or s in families.calls.flags]
        found = ((families.of[node], is_certain) for node, is_certain in suspects if node in families.of)
        # With no free at all there is nothing to lose.
        return {family for family, is_certain in found if is_certain or not families.frees[family]}

    # Results

    def _note_doubtful_results(self) -> None:
        """Among those that keep their frees, and those that may be anything."""
        families, graph = self.families, self.graph
        doubtful: set[Node] = {
            graph.node(f.buffer) for f in families.ownership.faults if f.kind is FaultKind.RETURNS_BORROWED
        }
        origins = graph.ancestors(node for _, _, node in self.returned)
        foreign = (
            n for n in origins if n in graph.escaping or (n in graph.held_by_unknown and n not in families.sources)
        )
        doubtful.update(graph.descendants(n for n in foreign if not (isinstance(n, Operation) and n.implements(Call))))
        for op, number, node in self.returned:
            is_doubtful = node in doubtful or not (families.ownership.is_complete or node in families.sources)
            if node in self.unplanned and is_doubtful and number not in self.flags:
                self.borrowed[number] = op if number in self.dropped else None

    def _kinds_of_results(self) -> dict[int, Allocation]:
        """How callers free each. They cannot, where that differs from path to path."""
        sources: defaultdict[object, list[Value]] = defaultdict(list)
        for source, kind in self.families.sources.items():
            sources[way_to_free(kind)].append(source)
        kinds: dict[int, Allocation] = {}
        for alike in sources.values():
            reached = spread(((source, source) for source in alike), self.families.targets)
            for op, number, node in self.returned:
                kind = self.families.sources[reached[node]] if node in reached else None
                if kind and way_to_free(kinds.setdefault(number, kind)) != way_to_free(kind):
                    self.borrowed[number] = op
        return {number: kinds.get(number, HEAP) for _, number, _ in self.returned}

    def _at_return(self, op: Operation, number: int, is_owned: Flag) -> None:
        value = op.operands[number]
        if number in self.flags:
            if is_owned:
                old = op.operands[self.flags[number]]
                op.operands[self.flags[number]] = Maker.before(op).value(is_owned)
                erase_unused([old.defining_op])
        elif is_owned is True or not isinstance(value.type, MemRefType) or self.graph.node(value) in self.unplanned:
            return
        elif number in self.copied:
            op.operands[number] = Maker.before(op).copy_unless(is_owned, value)
            self.context.statistics["results copied"] += 1
        else:
            is_worth_a_warning = is_owned or number in self.dropped or not is_private(self.function)
            self.borrowed[number] = op if is_worth_a_warning else self.borrowed.get(number)

    # Warnings

    def _warn_of_results(self) -> None:
        for number, op in self.borrowed.items():
            if op:
                message = f"result {number} of {describe(self.function)} is not always a buffer for its caller to free"
                reason = "a copy of it could change what the program does"
                self.context.report(Diagnostic("warning", f"{message}, and {reason}", op.position))

    def _warn_of_buffers(self, unplanned: list[Value]) -> None:
        families = self.families
        leaks = {f.buffer for f in families.ownership.faults if f.kind is FaultKind.LEAK}
        for source in unplanned:
            if (maker := source.defining_op) and (source in leaks or not families.frees[families.of[source]]):
                why = families.obstacles.get(source, Obstacle("it may be another buffer that cannot be freed"))
                notes = (note("here", why.op.position),) if why.op else ()
                message = f"{source.name or 'this buffer'} gets no free: {why.reason}"
                self.context.report(Diagnostic("warning", message, maker.position, notes))
