"""Groups the buffers of a function, and plans the frees of some groups anew.

Buffers that may meet in one value, or that one op frees, form a *family*. It is planned as a whole: it loses the
frees that it has, and gets new ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.graphs import reachable, spread
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.analysis.lifetime.handovers import keeps_address
from ir_opt.analysis.lifetime.owners import CallResults, Owners
from ir_opt.analysis.lifetime.results import may_be_freed
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Call, ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_with_feeders
from ir_opt.passes.frees.convention import Convention, way_to_free
from ir_opt.passes.frees.result_flags import result_flags


class Obstacle(NamedTuple):
    """Why a buffer can get no free."""

    reason: str
    op: Operation | None = None


class Families:
    def __init__(self, analyses: FunctionAnalyses, convention: Convention) -> None:
        self.analyses, self.convention = analyses, convention
        self.graph = graph = analyses.aliases
        self.ownership = convention.ownerships.of(analyses.function)
        self.sources = convention.allocations(analyses)
        """The values by which the function comes to own a buffer."""
        self.calls = self._call_results()
        self.targets = dict(graph.targets)
        """The graph's edges, and those between the results of one call."""
        for result, borrowers in self.calls.borrowers.items():
            self.targets[result] = [*graph.targets.get(result, ()), *borrowers]
        nodes = self.descendants(self.sources)
        neighbours: defaultdict[Node, list[Node]] = defaultdict(list)
        for a, b in self._ties(nodes):
            neighbours[a].append(b)
            neighbours[b].append(a)
        self.of: dict[Node, Node] = spread(((node, node) for node in nodes), neighbours)
        self.frees: defaultdict[Node, list[tuple[Operation, Node]]] = defaultdict(list)
        for node, op in graph.freed:
            if node in self.of:
                self.frees[self.of[node]].append((op, node))
        self.may_be_freed = analyses.get(may_be_freed)
        self.obstacles: dict[Value, Obstacle] = {}
        for source, allocation in self.sources.items():
            names = source, *self.calls.borrowers.get(source, ())
            if escape := next((graph.escaping[name] for name in names if name in graph.escaping), None):
                self.obstacles[source] = Obstacle("it escapes", escape.op)
            elif allocation.free is None and type(allocation) is Allocation:
                self.obstacles[source] = Obstacle("no op is declared to free it, with 'freed_by'")

    def descendants(self, sources: Collection[Value]) -> Collection[Node]:
        return reachable(sources, self.targets)

    def _call_results(self) -> CallResults:
        graph, found = self.graph, CallResults({}, {}, set())
        for op in graph.allocating_ops:
            if op.implements(Call) and not effects_of(op):
                callee = self.analyses.calls.callee(op)
                flags = result_flags(callee).items() if callee else ()
                found.flags.update({op.results[n]: op.results[flag] for n, flag in flags if n < flag < len(op.results)})
                borrowing = [
                    r for r in op.results if r in graph.sources and (r in found.flags or r not in self.sources)
                ]
                for number, result in enumerate(op.results) if borrowing else ():
                    if result in self.sources and not self.convention.is_alone(op, number, self.analyses):
                        found.borrowers[result] = borrowing
                if callee and all(map(keeps_address, op.operands)):
                    for number, result in enumerate(op.results):
                        if self.convention.keeps_address((callee, number)):
                            found.keeping_address.add(result)
        return found

    def _ties(self, nodes: Collection[Node]) -> Iterator[tuple[Node, Node]]:
        yield from ((node, target) for node in nodes for target in self.targets.get(node, ()))
        for op in self.graph.freeing:
            yield from pairwise(node for node in map(self.graph.node, freed_by(op)) if node in nodes)

    def plan(self, chosen: Collection[Node]) -> tuple[Owners, dict[Value, Allocation], list[Operation]]:
        """For as much of the chosen families as can be planned: the plan, its sources, and the frees that must go."""
        leaving = self.graph.ancestors(self.graph.returned)
        while True:
            # A family keeps its frees unless all of it gets new ones. What it simply forgets can still get one.
            blocked = set(filter(self._has_plain_frees, {self.of[source] for source in self.obstacles}))
            sources = {
                source: allocation
                for source, allocation in self.sources.items()
                if self.of[source] in chosen and source not in self.obstacles
                if not (self.of[source] in blocked and (source in self.may_be_freed or source in leaving))
            }
            frees = [free for family in dict.fromkeys(map(self.of.__getitem__, sources)) for free in self.frees[family]]
            ignored = dict.fromkeys(op for op, node in frees if self.of[node] not in blocked and self._is_plain(op))
            consumers = {(op, node): self._is_sure(op, node) for op, node in frees if op not in ignored}
            owners = Owners(self.analyses, sources, _with_feeders(ignored), consumers, self.calls)
            if not (found := self._obstacles_to(owners, sources)):
                return owners, sources, list(ignored)
            self.obstacles |= found

    def _has_plain_frees(self, family: Node) -> bool:
        return any(self._is_plain(op) for op, _ in self.frees[family])

    def _is_plain(self, op: Operation) -> bool:
        """It frees the function's own buffers and does nothing else, so it can go."""
        has_only_buffers = op.implements(ConditionalFree) or len(op.operands) == 1
        if not has_only_buffers or not freed_by(op) or op in self.ownership.foreign_frees:
            return False
        return not any(result.users for result in op.results) and not self._may_free_a_lent_result(op)

    def _may_free_a_lent_result(self, op: Operation) -> bool:
        """A new buffer that its callee does not hand over is in no plan, so it must keep the free that it has."""
        makers = filter(None, (buffer.defining_op for buffer in self.ownership.own_frees.get(op, ())))
        lent = (result for maker in makers for result in maker.results if result not in self.sources)
        return any(self.convention.may_be_new(result, self.analyses) for result in lent)

    def _is_sure(self, op: Operation, node: Node) -> bool:
        """Whether the op frees the node's buffer each time that it runs."""
        if effects := effects_of(op):
            return not op.implements(ConditionalFree) and any(self.graph.node(v) is node for v in effects.freed)
        call, callee = op.interface(Call), self.analyses.calls.callee(op)
        consumed = self.convention.ownerships.consumed_by(callee) if callee else ()
        arguments = select(call.arguments, op) if call else []
        return any(self.graph.node(value) is node for number, value in enumerate(arguments) if number in consumed)

    def _obstacles_to(self, owners: Owners, sources: dict[Value, Allocation]) -> dict[Value, Obstacle]:
        stuck = {owner: Obstacle(_why_unplanned(op, owners), op) for owner, op in owners.unplanned.items()}
        kinds = spread(((source, way_to_free(kind)) for source, kind in sources.items()), owners.next_owners)
        for owner, kind in kinds.items():
            if any(kinds.get(previous, kind) != kind for previous in owners.previous_owners[owner]):
                stuck[owner] = Obstacle("it meets a buffer that another op frees", owner.defining_op)
        return {value: why for value, why in spread(stuck.items(), owners.previous_owners).items() if value in sources}


def _with_feeders(frees: Collection[Operation]) -> set[Operation]:
    """And the pure ops that serve only them, such as the one that finds a view's base."""
    found, pending = set(frees), list(frees)
    for op in (value.defining_op for user in pending for value in user.operands):
        effects = effects_of(op) if op and op not in found else None
        if op and effects and effects.is_pure and all(found.issuperset(result.users) for result in op.results):
            found.add(op)
            pending.append(op)
    return found


def _why_unplanned(op: Operation, owners: Owners) -> str:
    if op in owners.graph.freeing:
        return "another op may free it"
    return "it goes on by a way that cannot be followed"


def erase_free(free: Operation) -> None:
    """With each branch around it that is then empty."""
    parent = free.parent
    erase_with_feeders(free)
    while parent and not parent.results and parent.implements(TwoWay) and parent.block:
        if any(block.first is not block.last for region in parent.regions for block in region.blocks):
            break
        empty, parent = parent, parent.parent
        erase_with_feeders(empty)
