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

_NO_COPY = "it is not always theirs, and a copy could change what the program does"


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
        self.new, self.copied = families.convention.new[function], families.convention.copied[function]
        self.flags = result_flags(function)
        self.returned = [
            (op, number, self.graph.node(value))
            for op in self.graph.returns
            for number, value in enumerate(op.operands)
            if isinstance(value.type, MemRefType)
        ]
        self.dropped = {number for _, number, _ in self.returned if (function, number) in dropped}
        callee = families.analyses.calls.callee
        calls = dict.fromkeys(filter(None, (result.defining_op for result in families.calls.flags)))
        self.newly_flagged = {r for op in calls for n, r in enumerate(op.results) if (callee(op), n) in dropped}
        self.borrowed: set[int] = set()
        """The results that callers do not own."""
        self.warned: set[int] = set()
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
        families.convention.owned[self.function] = {n: kind for n, kind in kinds.items() if n not in self.borrowed}

    def _choose(self) -> set[Node]:
        """The families to plan anew."""
        families, graph, ownership = self.families, self.graph, self.families.ownership
        must_be_owned = {node for _, number, node in self.returned if number in self.copied}
        suspects = [graph.node(fault.buffer) for fault in ownership.faults if fault.kind is FaultKind.LEAK]
        borrowed = (graph.node(f.buffer) for f in ownership.faults if f.kind is FaultKind.RETURNS_BORROWED)
        suspects += filter(must_be_owned.__contains__, borrowed)
        suspects += [node for _, number, node in self.returned if number in self.flags and number in self.dropped]
        # What the checker cannot follow counts too, if no free is there to be lost.
        leaving = graph.ancestors(node for _, _, node in self.returned) if ownership.is_complete else ()
        suspects += [
            source
            for source in families.sources
            if (source not in leaving and source not in families.may_be_freed)
            or ((source in self.newly_flagged or not ownership.is_complete) and not families.frees[families.of[source]])
        ]
        return {families.of[node] for node in suspects if node in families.of}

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
        doubtful.update(graph.descendants(families.calls.flags))
        for op, number, node in self.returned:
            is_doubtful = node in doubtful or not (families.ownership.is_complete or node in families.sources)
            if node in self.unplanned and is_doubtful and number not in self.flags and number not in self.new:
                self._lend(op, number, _NO_COPY if number in self.dropped else None)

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
                    self._lend(op, number, "different ops free the buffers that it may be")
        return {number: kinds.get(number, HEAP) for _, number, _ in self.returned}

    def _at_return(self, op: Operation, number: int, is_owned: Flag) -> None:
        value = op.operands[number]
        if number in self.flags:
            if is_owned:
                old = op.operands[self.flags[number]]
                op.operands[self.flags[number]] = Maker.before(op).value(is_owned)
                erase_unused([old.defining_op])
        elif (
            is_owned is True
            or number in self.new
            or not isinstance(value.type, MemRefType)
            or self.graph.node(value) in self.unplanned
        ):
            return
        elif number in self.copied:
            op.operands[number] = Maker.before(op).copy_unless(is_owned, value)
            self.context.statistics["results copied"] += 1
        else:
            is_worth_a_warning = is_owned or number in self.dropped or not is_private(self.function)
            self._lend(op, number, _NO_COPY if is_worth_a_warning else None)

    def _lend(self, op: Operation, number: int, reason: str | None) -> None:
        """Callers will not free this result. With a reason, that is worth a warning."""
        self.borrowed.add(number)
        if reason and number not in self.warned:
            self.warned.add(number)
            message = f"callers get no free for result {number} of {describe(self.function)}: {reason}"
            self.context.report(Diagnostic("warning", message, op.position))

    def _warn_of_buffers(self, unplanned: list[Value]) -> None:
        families = self.families
        leaks = {f.buffer for f in families.ownership.faults if f.kind is FaultKind.LEAK}
        for source in unplanned:
            if (maker := source.defining_op) and (source in leaks or source not in families.may_be_freed):
                why = families.obstacles.get(source, Obstacle("it may be another buffer that cannot be freed"))
                notes = (note("here", why.op.position),) if why.op else ()
                message = f"{source.name or 'this buffer'} gets no free: {why.reason}"
                self.context.report(Diagnostic("warning", message, maker.position, notes))
