"""Gives each buffer that a function owns exactly one free on each path.

Buffers that may meet in one value form a *family*, and are planned together. A family whose frees are right is left
as it is. One that leaks loses the frees that it has, and gets new ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.functions import describe, functions
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.analysis.lifetime.owners import Owners
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.ir.attributes import StringAttr
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Call, ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.cleanup import erase_with_feeders
from ir_opt.passes.frees.convention import Convention
from ir_opt.passes.frees.transfer import Transfer, heirs_of
from ir_opt.rewrite.maker import HEAP, Flag, Maker


@dataclass(frozen=True)
class InsertDeallocations(BufferPass):
    """Add the missing frees, each at the earliest safe point."""

    name = "insert-deallocations"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        convention = Convention(functions(root), lambda function: context.analyses.of(function, self.conservative))
        for function in convention.callees_first:
            context.function = function
            families = Families(context.analyses.of(function, self.conservative), convention)
            _Insertion(families, context).run()
            convention.ownerships.forget(function)
        context.function = None


class Families:
    """The buffers of a function, and what is in the way of planning their frees anew."""

    def __init__(self, analyses: FunctionAnalyses, convention: Convention) -> None:
        self.analyses, self.convention = analyses, convention
        self.graph = graph = analyses.aliases
        self.ownership = convention.ownerships.of(analyses.function)
        self.sources: dict[Value, Allocation] = {}
        for op in map(graph.order.ops.__getitem__, graph.allocating):
            effects, allocation = effects_of(op), op.interface(Allocation)
            if effects is None:
                self.sources |= convention.owned_results(op, analyses)
            elif not (allocation and allocation.on_stack):
                self.sources |= dict.fromkeys(
                    effects.allocated, allocation or (HEAP if op.implements(Call) else Allocation())
                )
        nodes = graph.descendants(self.sources)
        neighbours = {
            node: [other for other in (*graph.sources.get(node, ()), *graph.targets.get(node, ())) if other in nodes]
            for node in nodes
        }
        self.of: dict[Node, Node] = spread(((node, node) for node in nodes), neighbours)
        self.frees: defaultdict[Node, list[tuple[Operation, Node]]] = defaultdict(list)
        for node, op in graph.freed:
            if node in self.of:
                self.frees[self.of[node]].append((op, node))
        self.obstacles: dict[Value, tuple[str, Operation | None]] = {}
        """Why a source can get no free."""
        for source, allocation in self.sources.items():
            if escape := graph.escaping.get(source):
                self.obstacles[source] = "it escapes", escape.op
            elif allocation.free is None and type(allocation) is Allocation:
                self.obstacles[source] = "no op is declared to free it, with 'freed_by'", None

    def plan(self, chosen: Collection[Node]) -> tuple[Owners, dict[Value, Allocation], list[Operation]]:
        """For as much of the chosen families as can be planned: the plan, its sources, and the frees that must go."""
        while True:
            # A family keeps its frees unless all of it gets new ones.
            blocked = {self.of[source] for source in self.obstacles if self._has_plain_frees(self.of[source])}
            sources = {s: a for s, a in self.sources.items() if self.of[s] in chosen and self.of[s] not in blocked}
            sources = {source: allocation for source, allocation in sources.items() if source not in self.obstacles}
            frees = [free for family in dict.fromkeys(map(self.of.__getitem__, sources)) for free in self.frees[family]]
            ignored = dict.fromkeys(op for op, _ in frees if self._is_plain(op))
            consumers = {(op, node): self._is_sure(op, node) for op, node in frees if op not in ignored}
            owners = Owners(self.analyses, sources, ignored, consumers)
            if not (found := self._obstacles_to(owners, sources)):
                return owners, sources, list(ignored)
            self.obstacles |= found

    def _has_plain_frees(self, family: Node) -> bool:
        return any(self._is_plain(op) for op, _ in self.frees[family])

    def _is_plain(self, op: Operation) -> bool:
        """It frees buffers of one family and does nothing else, so it can go."""
        families = {self.of.get(self.graph.node(value)) for value in freed_by(op)}
        has_only_buffers = op.implements(ConditionalFree) or len(op.operands) == 1
        is_free = len(families) == 1 and has_only_buffers and not any(result.users for result in op.results)
        return is_free and op not in self.ownership.foreign_frees

    def _is_sure(self, op: Operation, node: Node) -> bool:
        if effects := effects_of(op):
            return not op.implements(ConditionalFree) and any(self.graph.node(v) is node for v in effects.freed)
        call, callee = op.interface(Call), self.analyses.calls.callee(op)
        consumed = self.convention.ownerships.consumed_by(callee) if callee else ()
        arguments = select(call.arguments, op) if call else []
        return any(self.graph.node(value) is node for number, value in enumerate(arguments) if number in consumed)

    def _obstacles_to(
        self, owners: Owners, sources: dict[Value, Allocation]
    ) -> dict[Value, tuple[str, Operation | None]]:
        heirs = heirs_of(owners)
        givers: defaultdict[Value, list[Value]] = defaultdict(list)
        for owner, receivers in heirs.items():
            for receiver in receivers:
                givers[receiver].append(owner)
        stuck: dict[Value, tuple[str, Operation | None]]
        stuck = {owner: ("it goes on by a way that cannot be followed", op) for owner, op in owners.left.items()}
        kinds = spread(((source, (type(kind), kind.free)) for source, kind in sources.items()), heirs)
        for owner in (o for o in kinds if any(kinds.get(giver, kinds[o]) != kinds[o] for giver in givers[o])):
            stuck[owner] = "it meets a buffer that another op frees", owner.defining_op
        return {value: why for value, why in spread(stuck.items(), givers).items() if value in sources}


class _Insertion:
    def __init__(self, families: Families, context: PassContext) -> None:
        self.families, self.context, self.graph = families, context, families.graph
        self.function = families.analyses.function
        self.copied = families.convention.copied[self.function]
        self.returned = [
            (op, n, self.graph.node(value)) for op in self.graph.returns for n, value in enumerate(op.operands)
        ]
        self.chosen = self._choose()
        self.borrowed: set[int] = set()
        """The results that callers do not own."""
        self.unplanned: set[Node] = set()

    def _choose(self) -> set[Node]:
        families, graph, ownership = self.families, self.graph, self.families.ownership
        must_be_owned = {node for _, number, node in self.returned if number in self.copied}
        faults = [fault for fault in ownership.faults if fault.kind is FaultKind.LEAK]
        faults += [
            f
            for f in ownership.faults
            if f.kind is FaultKind.RETURNS_BORROWED and graph.node(f.buffer) in must_be_owned
        ]
        found = [(families.of.get(graph.node(fault.buffer)), fault.is_certain) for fault in faults]
        # With no free at all there is nothing to lose.
        leaving = graph.ancestors(node for _, _, node in self.returned)
        found += [(families.of[s], False) for s in families.sources if s not in leaving or not ownership.is_complete]
        return {family for family, is_certain in found if family and (is_certain or not families.frees[family])}

    def run(self) -> None:
        families = self.families
        owners, sources, old_frees = families.plan(self.chosen)
        self._warn(sources)
        self.unplanned = set(self.graph.descendants(source for source in families.sources if source not in sources))
        kinds = spread(((source, kind) for source, kind in families.sources.items()), self.graph.targets)
        self._note_borrowed_results(sources)
        Transfer(owners, sources, self.context).carry_out(self._at_return)
        for free in old_frees:
            erase_free(free)
        self.context.statistics["frees replaced"] += len(old_frees)
        owned = {n: kinds.get(node, HEAP) for _, n, node in self.returned if n not in self.borrowed}
        families.convention.owned[self.function] = owned

    def _note_borrowed_results(self, planned: Collection[Value]) -> None:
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
        self.borrowed = {number for _, number, node in self.returned if node in self.unplanned and node in doubtful}

    def _at_return(self, op: Operation, number: int, is_owned: Flag) -> None:
        value = op.operands[number]
        if is_owned is True or not isinstance(value.type, MemRefType) or self.graph.node(value) in self.unplanned:
            return
        if number in self.copied:
            op.operands[number] = Maker.before(op).copy_unless(is_owned, value)
            self.context.statistics["results copied"] += 1
            return
        self.borrowed.add(number)
        if is_owned or self.function.attributes.get("sym_visibility") != StringAttr("private"):
            message = f"result {number} of {describe(self.function)} is not always a buffer for its caller to free"
            reason = "a copy of it could change what the program does"
            self.context.report(Diagnostic("warning", f"{message}, and {reason}", op.position))

    def _warn(self, planned: Collection[Value]) -> None:
        families = self.families
        leaks = {
            fault.buffer for fault in families.ownership.faults if fault.kind is FaultKind.LEAK and fault.is_certain
        }
        for source in families.sources:
            family, maker = families.of[source], source.defining_op
            if (
                maker
                and family in self.chosen
                and source not in planned
                and (source in leaks or not families.frees[family])
            ):
                reason, culprit = families.obstacles.get(
                    source, ("it may be another buffer that cannot be freed", None)
                )
                notes = (note("here", culprit.position),) if culprit else ()
                message = f"{source.name or 'this buffer'} gets no free: {reason}"
                self.context.report(Diagnostic("warning", message, maker.position, notes))


def erase_free(free: Operation) -> None:
    """With each branch around it that is then empty."""
    parent = free.parent
    erase_with_feeders(free)
    while parent and not parent.results and parent.implements(TwoWay) and parent.block:
        if any(block.first is not block.last for region in parent.regions for block in region.blocks):
            break
        empty, parent = parent, parent.parent
        erase_with_feeders(empty)
