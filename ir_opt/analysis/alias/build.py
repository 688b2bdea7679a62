"""Builds a function's alias graph, in one walk, from what each op is declared to do.

Model: an op that is not declared gets the worst reading that the one assumption of docs/passes.md allows. Its results
and region arguments may be anything that it is given or captures, and it may tie any two handles together.
Invariant: each way in which a buffer can get another name is an edge, or else an escape.
Not tried: the contents of memory. A buffer that is stored escapes, and one that is loaded comes from outside.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from ir_opt.analysis.alias.asynchrony import Waits
from ir_opt.analysis.alias.graph import OUTSIDE, AliasGraph, Escape, EscapePoint, Node
from ir_opt.analysis.alias.summary import Summary
from ir_opt.analysis.alias.views import ViewRoots
from ir_opt.analysis.flow.edges import Edge, ValueEdges, may_end_block
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.lifetime.frees import compared_by
from ir_opt.analysis.predicates import element_at, entry_arguments
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import OpEffects, calls_declared_function, effects_of, is_inert, timing_of
from ir_opt.ir.interfaces import Call, CurrentDevice, JoinsGroup, MayShareSource, RegionFlow, Wait, select
from ir_opt.ir.interfaces.scalars import Compares, Separates, TakesAddress
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import MemRefType, ScalarType, TensorType, Type
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse


class Callees(Protocol):
    conservative: bool

    def of(self, op: Operation) -> tuple[Operation, Summary] | None:
        """The function that an op names, if it has a body."""


class _Enclosure(NamedTuple):
    """An op whose regions are being walked, and which needs to know what they capture."""

    op: Operation
    start: int
    end: int
    captured: dict[Value, None]


def build_aliases(
    order: ProgramOrder, views: ViewRoots, edges: ValueEdges, waits: Waits, callees: Callees
) -> AliasGraph:
    return _Builder(AliasGraph(order, views), edges, waits, callees).run()


class _Builder:
    def __init__(self, graph: AliasGraph, edges: ValueEdges, waits: Waits, callees: Callees) -> None:
        self.graph, self.order = graph, graph.order
        self.edges, self.waits, self.callees = edges, waits, callees
        self.addresses: set[Value] = set()
        """Integers that an undeclared op derived from a buffer."""
        self.enclosures: list[_Enclosure] = []
        self.captures: dict[Operation, dict[Value, None]] = {}
        self.undeclared: list[Operation] = []
        self.mixing: set[Operation] = set()
        """Ops whose regions may pass anything on to their arguments and results."""
        self.position = 0

    def run(self) -> AliasGraph:
        function, addresses = self.order.function, self.addresses
        self.link([OUTSIDE], entry_arguments(function))
        if not function.has_trait(Trait.ISOLATED):
            self.enclose(function)
        inert: dict[Prototype, bool] = {}
        for position, op in enumerate(self.order.ops):
            if op.prototype not in inert:
                inert[op.prototype] = is_inert(op.prototype) and not op.implements(CurrentDevice)
            if inert[op.prototype] and not (op.regions or op.successors):  # noqa: SIM102 - this test is the hot one
                if not addresses or addresses.isdisjoint(op.operands):
                    continue
            self.position = position
            self.visit(op)
        for edge in self.edges:
            self.pass_on(edge)
        self.link([OUTSIDE], self.captures.get(function, ()))
        for op in self.undeclared:
            self.closure(op)
        for op in self.waits.started:
            self.asynchronous(op)
        self.graph.returns = self.edges.returns
        return self.graph

    # Recording

    def references(self, values: Iterable[Value]) -> list[Value]:
        return [value for value in values if value.type.may_refer_to_memory or value in self.addresses]

    def connect(self, sources: Iterable[Node], target: Node) -> None:
        graph, roots = self.graph, self.graph.views.roots
        target = roots.get(target, target)  # type: ignore[call-overload]
        for source in sources:
            source = roots.get(source, source)  # type: ignore[call-overload]
            graph.targets[source].append(target)
            graph.sources[target].append(source)

    def link(self, sources: Sequence[Node], targets: Iterable[Value]) -> None:
        for target in self.references(targets):
            self.connect(sources, target)

    def mix(self, op: Operation, sources: Sequence[Node], targets: Iterable[Value]) -> None:
        """Any source may reach any target. The op stands between them if they are many, or if it is unknown."""
        if sources and (references := self.references(targets)):
            hub = references[0] if len(references) == 1 and op not in self.graph.held_by_unknown else op
            self.connect(sources, hub)
            if hub is op:
                self.link([op], references)
            if sources != [OUTSIDE]:
                self.graph.passing_on.add(op)

    def escape(self, values: Iterable[Value], why: Escape, op: Operation) -> None:
        for value in self.references(values):
            self.graph.escapes.setdefault(self.graph.node(value), EscapePoint(why, op))
            self.graph.passing_on.add(op)

    def enclose(self, op: Operation) -> None:
        if op.regions and op not in self.captures:
            start = self.order.positions.get(op, -1)
            self.enclosures.append(_Enclosure(op, start, self.order.ends[op], self.captures.setdefault(op, {})))

    def record_captures(self, op: Operation) -> None:
        while self.enclosures and self.enclosures[-1].end <= self.position:
            self.enclosures.pop()
        for value in self.references(op.operands):
            defined_at = self.order.defined_at(value)
            for enclosure in reversed(self.enclosures):
                if enclosure.start <= defined_at < enclosure.end or value in enclosure.captured:
                    break
                enclosure.captured[value] = None

    def used_by(self, op: Operation) -> list[Value]:
        return [*self.references(op.operands), *self.captures.get(op, ())]

    # The kinds of op

    def visit(self, op: Operation) -> None:
        if self.enclosures:
            self.record_captures(op)
        effects, call = effects_of(op), op.interface(Call)
        callee = self.callees.of(op) if (call or not effects) and not calls_declared_function(op) else None
        if op in self.waits.concerned:
            self.timing(op)
        if call and (call.is_indirect or not Call.callee(op)):
            self.escape(select(call.arguments, op), Escape.INDIRECT_CALL, op)
            self.opaque(op, has_addresses=False)
        elif callee:
            self.call(op, call, *callee)
        if effects:
            self.declared(op, effects)
            if call and callee is None:
                self.runs_unknown_code(op)
        elif not (call and callee):
            self.undeclared.append(op)
            self.opaque(op, has_addresses=not call)
        if op.regions:
            self.regions(op)
        if (parent := op.parent) in self.mixing and may_end_block(op) and not op.successors:
            self.connect(self.references(op.operands), parent)
            if op in self.mixing:
                self.connect([op], parent)
                self.connect([parent], op)  # As a reduction is given its loop's init.

    def timing(self, op: Operation) -> None:
        timing = timing_of(op)
        if op in self.waits.started:
            self.enclose(op)
        if joins := timing.get(JoinsGroup):  # The token may be all that holds a buffer for an unknown op.
            self.link(select(joins.token, op), select(joins.group, op))
        if Wait in timing.interfaces:  # It may be for work that the caller started.
            self.graph.unseen.append(self.position)

    def declared(self, op: Operation, effects: OpEffects) -> None:
        graph = self.graph
        if op.implements(TakesAddress):
            self.address(op)
        elif kept := effects.kept:
            self.escape(kept, Escape.KEPT, op)
        if freed := effects.freed:
            graph.freed += [(graph.node(value), op) for value in freed]
            graph.compared += map(graph.node, compared_by(op))
        if op.implements(Separates):
            graph.separated += [(graph.node(value), op) for value in op.operands]
        if effects.is_barrier:
            graph.barriers.append(self.position)
        if (device := op.interface(CurrentDevice)) and device.is_switched:
            graph.device_switches.append(self.position)
        if not op.results or _loads_plain_data(op):
            return
        if allocated := effects.allocated:
            graph.fresh.update(allocated)
            graph.allocating.append(self.position)
            if op.implements(MayShareSource):
                graph.passing_on.add(op)
        results = [result for result in op.results if result not in allocated and result not in graph.views.roots]
        if results and not (op.regions and op.implements(RegionFlow)):
            # A tensor, pointer or token is more than accessed: a result may be derived from it.
            handles = [value for value in self.references(op.operands) if not isinstance(value.type, MemRefType)]
            if not self.addresses.isdisjoint(handles) and not effects.read_operands:
                self.addresses.update(result for result in results if _may_be_address(result.type))
            if self.references(aliased := effects.aliased):  # After a view, the other results are its sizes.
                self.addresses.update(r for r in op.results[: 1 if effects.viewed else None] if _may_be_address(r.type))
            sources: list[Node] = [*self.references(aliased), *handles]
            if not (aliased or op.implements(SymbolUse)):
                sources.append(OUTSIDE)  # The result is loaded.
            self.mix(op, sources, results)

    def address(self, op: Operation) -> None:
        """Up to its last comparison, the address must not get the chance to become another buffer's."""
        graph, address = self.graph, op.results[0]
        graph.address_ops.append(op)
        if not all(map(_tests_equality, address.users)):
            self.escape(op.operands, Escape.KEPT, op)
            return
        self.connect(op.operands, address)
        graph.compared.append(graph.node(op.operands[0]))
        graph.held_by_unknown.add(address)
        graph.passing_on.add(op)

    def runs_unknown_code(self, op: Operation) -> None:
        if self.callees.conservative or not any(isinstance(value.type, MemRefType) for value in op.operands):
            self.graph.possible_device_switches.append(self.position)
        self.graph.unseen.append(self.position)

    def opaque(self, op: Operation, has_addresses: bool) -> None:
        given = self.references(op.operands)
        if has_addresses and (given or op.regions):
            self.addresses.update(result for result in op.results if _may_be_address(result.type))
        self.graph.held_by_unknown.add(op)
        self.mix(op, [*given, OUTSIDE], op.results)
        if len(handles := dict.fromkeys(value for value in given if _is_handle(value.type))) > 1:
            self.mix(op, list(handles), handles)  # As in adding a token to a group.
        self.runs_unknown_code(op)
        self.graph.allocating.append(self.position)
        self.enclose(op)

    def call(self, op: Operation, call: Call | None, function: Operation, summary: Summary) -> None:
        graph = self.graph
        arguments = select(call.arguments if call else "all", op)
        is_matched = call and len(arguments) == len(entry_arguments(function))

        def passed(numbers: frozenset[int]) -> list[Value]:
            if is_matched:
                return self.references(arguments[n] for n in numbers)
            return self.references(arguments) if numbers else []

        self.escape(passed(summary.keeps), Escape.KEPT_BY_CALLEE, op)
        self.escape([value for value in arguments if value in self.addresses], Escape.KEPT, op)
        for value in passed(summary.frees):
            graph.freed.append((graph.node(value), op))
            graph.passing_on.add(op)
        graph.allocating.append(self.position)
        for applies, positions in (
            (summary.reaches_outside, graph.unseen),
            (summary.has_barrier, graph.barriers),
            (summary.switches_device, graph.device_switches),
            (summary.may_switch_device, graph.possible_device_switches),
        ):
            if applies:
                positions.append(self.position)
        graph.compared += map(graph.node, passed(summary.compares))
        graph.held_by_unknown.update(map(graph.node, passed(summary.compares)))
        graph.separated += [(graph.node(value), op) for value in passed(summary.separates)]
        if passed(summary.shares):
            graph.passing_on.add(op)
        if summary.holds_by_unknown:
            graph.held_by_unknown.update(op.results)
        if len(op.results) != len(summary.results) or not call:
            # Results that are not the callee's own, such as a token, or a recursion's first round.
            returned = frozenset().union(*(result.arguments for result in summary.results))
            self.mix(op, [*passed(returned), *([OUTSIDE] if summary.results else [])], op.results)
            return
        for result, origin in zip(op.results, summary.results, strict=True):
            if origin.is_derived and _may_be_address(result.type):
                self.addresses.add(result)
            if origin.is_fresh:
                graph.fresh.add(result)
            else:  # Through the op, since two such results may be one buffer.
                self.link([op, *passed(origin.arguments), *([OUTSIDE] if origin.from_outside else [])], [result])
            if origin.arguments:
                graph.passing_on.add(op)
            if origin.is_kept:
                self.escape([result], Escape.KEPT_BY_CALLEE, op)

    def regions(self, op: Operation) -> None:
        if op.has_trait(Trait.FUNCTION):
            self.link([OUTSIDE], entry_arguments(op))
        elif op not in self.edges.exact_ops and (receivers := self.references((*entry_arguments(op), *op.results))):
            self.mixing.add(op)
            self.connect([*self.references(op.operands), OUTSIDE], op)
            self.link([op], receivers)
            self.graph.passing_on.add(op)

    # Once the walk has met every address and capture

    def pass_on(self, edge: Edge) -> None:
        if not edge.is_exact:
            if edge.sender.successors:  # Out of a region, `mixing` covers it.
                self.mix(edge.sender, [*self.references(edge.values), OUTSIDE], edge.receivers)
            return
        for value, receiver in edge.pairs:
            if value in self.addresses:  # The walk did not know its receiver for one.
                self.escape([value], Escape.KEPT, edge.sender)
            elif value.type.may_refer_to_memory:
                self.link([value], [receiver])
                self.graph.passing_on.add(edge.sender)

    def closure(self, op: Operation) -> None:
        """A region of an undeclared op may run later, so a result may lead to whatever it captures."""
        self.mix(op, [*self.captures.get(op, ())], [*op.results, *entry_arguments(op)])
        if self.callees.conservative:
            self.escape(self.used_by(op), Escape.UNDECLARED, op)

    def asynchronous(self, op: Operation) -> None:
        graph, wait = self.graph, self.waits.covering.get(op)
        graph.passing_on.add(op)
        allocated = [result for result in op.results if result in graph.fresh]  # Not there until the work is done.
        for node in map(graph.node, [*self.used_by(op), *allocated]):
            if self.waits.is_freed_after(op, node):
                continue
            if wait:
                graph.waits.append((node, wait))
                graph.held_by_unknown.add(node)
            else:
                self.escape([node], Escape.NO_WAIT, op)


def _tests_equality(op: Operation) -> bool:
    compares = op.interface(Compares)
    return compares is not None and compares.outcomes(op).is_equality


def _may_be_address(type: Type) -> bool:
    return isinstance(type, ScalarType) and type.width == 64 and str(type) != "f64"


def _loads_plain_data(op: Operation) -> bool:
    """Its text may not tell the types of its result and its other operands, but its buffer's does."""
    type = element.buffer.type if op.is_opaque and (element := element_at(op)) else None
    return isinstance(type, MemRefType) and not type.element_type.may_refer_to_memory


def _is_handle(type: Type) -> bool:
    """It may stand for state that an op can add to: a token, a group, a pointer, or a buffer of those."""
    if isinstance(type, MemRefType):
        return type.element_type.may_refer_to_memory and not isinstance(type.element_type, MemRefType)
    return not isinstance(type, TensorType)
