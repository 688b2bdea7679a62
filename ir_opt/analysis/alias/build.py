"""Builds a function's alias graph, in one walk, from what each op's interfaces say."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from ir_opt.analysis.alias.asynchrony import Completion
from ir_opt.analysis.alias.graph import OUTSIDE, AliasGraph, Escape, EscapePoint, Node
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.functions import meaning_of
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Branch, Call, Effects, JoinsGroup, RegionFlow, Wait, positions, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import MemRefType, ScalarType, Type
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse


class Returned(NamedTuple):
    """What one result of a function may be."""

    arguments: frozenset[int] = frozenset()
    is_fresh: bool = True
    from_outside: bool = False
    is_kept: bool = False
    is_derived: bool = False
    """From a buffer, so that even an integer may be an address."""


class Summary(NamedTuple):
    """What a function does with buffers, as far as a caller can tell."""

    keeps: frozenset[int] = frozenset()
    frees: frozenset[int] = frozenset()
    results: tuple[Returned, ...] = ()
    lends: bool = False
    reaches_outside: bool = False
    has_barrier: bool = False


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


def trace_aliases(order: ProgramOrder, callees: Callees) -> AliasGraph:
    return _Tracer(order, callees).run()


class _Tracer:
    def __init__(self, order: ProgramOrder, callees: Callees) -> None:
        self.order = order
        self.callees = callees
        self.graph = AliasGraph(order)
        self.completion = Completion(order)
        # Both are in terms of values until the walk has met every view.
        self.edges: list[tuple[Node, Node]] = []
        self.escapes: list[tuple[Node, EscapePoint]] = []
        self.addresses: set[Value] = set()
        """Integers that an undeclared op derived from a buffer."""
        self.enclosures: list[_Enclosure] = []
        self.captures: dict[Operation, dict[Value, None]] = {}
        self.undeclared: list[Operation] = []
        self.mixing: set[Operation] = set()
        """Ops whose regions may pass anything on to their arguments and results."""
        self.position = 0

    def run(self) -> AliasGraph:
        function = self.order.function
        self.link([OUTSIDE], _entry_arguments(function))
        if not function.has_trait(Trait.ISOLATED):
            self.enclose(function)
        kinds: dict[Prototype, tuple[Effects | None, bool]] = {}
        addresses = self.addresses
        for position, op in enumerate(self.order.ops):
            if op.prototype not in kinds:
                kinds[op.prototype] = _kind(op.prototype)
            effects, is_inert = kinds[op.prototype]
            if is_inert and not (op.regions or op.successors) and (not addresses or addresses.isdisjoint(op.operands)):
                continue
            self.position = position
            if self.enclosures:
                self.record_captures(op)
            if effects:
                self.declared(op, effects)
            else:
                self.irregular(op)
            if op.regions:
                self.regions(op)
            if op.next is None:
                self.terminator(op)
        self.link([OUTSIDE], self.captures.get(function, ()))
        return self.finish()

    # Recording

    def references(self, values: Iterable[Value]) -> list[Value]:
        return [value for value in values if value.type.may_refer_to_memory or value in self.addresses]

    def link(self, sources: Iterable[Node], targets: Iterable[Value]) -> None:
        references = self.references(targets)
        self.edges += [(source, target) for source in sources for target in references]

    def mix(self, op: Operation, sources: Sequence[Node], targets: Iterable[Value]) -> None:
        """Any source may reach any target. The op stands between them if they are many, or if it lends."""
        if sources and (references := self.references(targets)):
            hub = references[0] if len(references) == 1 and op not in self.graph.held_by_unknown else op
            self.edges += [(source, hub) for source in sources]
            if hub is op:
                self.edges += [(op, target) for target in references]
            if sources != [OUTSIDE]:
                self.graph.entangling.add(op)

    def pass_on(self, sender: Operation, values: Sequence[Value], receivers: Sequence[Value]) -> None:
        for value, receiver in zip(values, receivers, strict=False):
            if value in self.addresses:  # Its receiver may already have been walked past.
                self.pin([value], Escape.KEPT, sender)
            elif value.type.may_refer_to_memory:
                self.link([value], [receiver])
                self.graph.entangling.add(sender)

    def pin(self, values: Iterable[Value], escape: Escape, op: Operation) -> None:
        for value in self.references(values):
            self.escapes.append((value, EscapePoint(escape, op)))
            self.graph.entangling.add(op)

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

    def irregular(self, op: Operation) -> None:
        """A call, an asynchronous op, a wait, or an undeclared op."""
        own, declared = op.prototype.definition, meaning_of(op)
        effects, call = declared.get(Effects), own.get(Call)
        callee = self.callees.of(op) if declared is own and (call or not effects) else None
        timing = own if Completion.concerns(own) else declared  # An asynchronous call stays so, whatever it calls.
        if Completion.concerns(timing):
            if self.completion.observe(op, timing):
                self.enclose(op)
            if joins := timing.get(
                JoinsGroup
            ):  # The token may be all that holds a buffer held_by_unknown to an unknown op.
                self.link(select(joins.token, op), select(joins.group, op))
            if Wait in timing.interfaces:  # It may be for work that the caller started.
                self.graph.unseen.append(self.position)

        if call and (call.is_indirect or not Call.callee(op)):
            self.pin(select(call.arguments, op), Escape.INDIRECT_CALL, op)
            self.opaque(op, has_addresses=False)
        elif callee:
            self.call(op, call, *callee)
        if effects:
            self.declared(op, effects)
            if call and callee is None:
                self.graph.unseen.append(self.position)
        elif not (call and callee):
            self.undeclared.append(op)
            self.opaque(op, has_addresses=not call)

    def declared(self, op: Operation, effects: Effects) -> None:
        graph = self.graph
        if effects.keeps and (kept := select(effects.keeps, op)):
            self.pin(kept, Escape.KEPT, op)
        if effects.frees:
            graph.freed += [(value, op) for value in select(effects.frees, op)]
        if effects.barrier:
            graph.barriers.append(self.position)
        if not op.results:
            return
        results = list(op.results)
        if effects.allocates:
            allocated = [results[n] for n in positions(effects.allocates, op, len(results))]
            graph.fresh.update(allocated)
            graph.allocating.append(self.position)
            results = [result for result in results if result not in allocated]
        if not results:
            return
        aliased = select(effects.views, op)
        if len(aliased) == 1 and self.order.defined_at(aliased[0]) < self.position:
            graph.bases[results.pop(0)] = graph.node(aliased[0])
        if results and not (op.regions and op.implements(RegionFlow)):
            # A tensor, pointer or token is more than accessed: a result may be derived from it.
            handles = [value for value in self.references(op.operands) if not isinstance(value.type, MemRefType)]
            if not effects.reads and not self.addresses.isdisjoint(handles):
                self.addresses.update(result for result in results if _may_be_address(result.type))
            sources: list[Node] = [*aliased, *self.references(select(effects.aliases, op)), *handles]
            if not (aliased or effects.aliases or op.implements(SymbolUse)):
                sources.append(OUTSIDE)  # The result is loaded.
            self.mix(op, sources, results)

    def opaque(self, op: Operation, has_addresses: bool) -> None:
        given = self.references(op.operands)
        if has_addresses and (given or op.regions):
            self.addresses.update(result for result in op.results if _may_be_address(result.type))
        self.graph.held_by_unknown.add(op)
        self.mix(op, [*given, OUTSIDE], op.results)
        self.graph.unseen.append(self.position)
        self.graph.allocating.append(self.position)
        self.enclose(op)

    def call(self, op: Operation, call: Call | None, function: Operation, summary: Summary) -> None:
        graph = self.graph
        arguments = select(call.arguments if call else "all", op)
        is_matched = call and len(arguments) == len(_entry_arguments(function))

        def passed(numbers: frozenset[int]) -> list[Value]:
            return self.references([arguments[n] for n in numbers] if is_matched else arguments if numbers else ())

        self.pin(passed(summary.keeps), Escape.KEPT_BY_CALLEE, op)
        self.pin(self.addresses.intersection(arguments), Escape.KEPT, op)
        for value in passed(summary.frees):
            graph.freed.append((value, op))
            graph.entangling.add(op)
        graph.allocating.append(self.position)
        graph.unseen += [self.position] * summary.reaches_outside
        graph.barriers += [self.position] * summary.has_barrier
        if summary.lends:
            graph.held_by_unknown.update(op.results)
        if len(op.results) != len(summary.results) or not call:
            # Results that are not the callee's own, such as a token, or a recursion's first round.
            returned = frozenset().union(*(result.arguments for result in summary.results))
            self.mix(op, [*passed(returned), *([OUTSIDE] if summary.results else [])], op.results)
            return
        for result, (numbers, is_fresh, from_outside, is_kept, is_derived) in zip(
            op.results, summary.results, strict=True
        ):
            if is_derived and _may_be_address(result.type):
                self.addresses.add(result)
            if is_fresh:
                graph.fresh.add(result)
            else:  # Through the op, since two such results may be one buffer.
                self.link([op, *passed(numbers), *([OUTSIDE] if from_outside else [])], [result])
            if numbers:
                graph.entangling.add(op)
            if is_kept:
                self.pin([result], Escape.KEPT_BY_CALLEE, op)

    def regions(self, op: Operation) -> None:
        flow = op.interface(RegionFlow)
        if op.has_trait(Trait.FUNCTION):
            self.link([OUTSIDE], _entry_arguments(op))
        elif flow and flow.edges:
            for sender, values, receivers in flow.edges(op):
                self.pass_on(sender, values, receivers)
        elif arguments := self.references((*_entry_arguments(op), *op.results)):
            self.mixing.add(op)
            self.edges += [(value, op) for value in (*self.references(op.operands), OUTSIDE)]
            self.link([op], arguments)
            self.graph.entangling.add(op)

    def terminator(self, op: Operation) -> None:
        branch, parent = op.interface(Branch), op.parent
        if branch:
            for selector, successor in zip(branch.arguments, op.successors, strict=False):
                self.pass_on(op, select(selector, op), successor.arguments)
        elif op.successors:
            arguments = [argument for block in op.successors for argument in block.arguments]
            self.mix(op, [*self.references(op.operands), OUTSIDE], arguments)
        elif parent is self.order.function:
            self.graph.returns.append(op)
        elif parent in self.mixing:
            self.edges += [(source, parent) for source in (*self.references(op.operands), *self.mixing & {op})]

    def finish(self) -> AliasGraph:
        graph = self.graph
        for op in self.undeclared:
            # A region may be a closure, so a result may lead to whatever it captures.
            self.mix(op, [*self.captures.get(op, ())], [*op.results, *_entry_arguments(op)])
            if self.callees.conservative:
                self.pin(self.used_by(op), Escape.UNDECLARED, op)
        for op in self.completion.started:
            self.asynchronous(op)
        bases: dict[Node, Value] = graph.bases  # type: ignore[assignment]
        for source, target in self.edges:
            source, target = bases.get(source, source), bases.get(target, target)
            graph.targets[source].append(target)
            graph.sources[target].append(source)
        for node, pin in reversed(self.escapes):
            graph.escapes[bases.get(node, node)] = pin
        graph.freed = [(bases.get(node, node), op) for node, op in graph.freed]
        return graph

    def asynchronous(self, op: Operation) -> None:
        graph, wait = self.graph, self.completion.waits.get(op)
        graph.entangling.add(op)
        allocated = [result for result in op.results if result in graph.fresh]  # Not there until the work is done.
        for node in map(graph.node, [*self.used_by(op), *allocated]):
            if self.completion.is_freed_after(op, node):
                continue
            if wait:
                graph.waits.append((node, wait))
                graph.held_by_unknown.add(node)
            else:
                self.pin([node], Escape.NO_WAIT, op)


def _entry_arguments(op: Operation) -> tuple[Value, ...]:
    arguments: tuple[Value, ...] = ()
    for region in op.regions:
        arguments += region.blocks[0].arguments if region.blocks else ()
    return arguments


def _may_be_address(type: Type) -> bool:
    return isinstance(type, ScalarType) and type.width == 64 and str(type) != "f64"


def _kind(prototype: Prototype) -> tuple[Effects | None, bool]:
    """The effects of such an op if they are all there is to it, and whether it has nothing to do with buffers."""
    definition = prototype.definition
    effects = definition.get(Effects)
    if effects is None or Call in definition.interfaces or Completion.concerns(definition):
        return None, False
    types = prototype.operand_types + prototype.result_types
    return effects, not effects.barrier and not any(type.may_refer_to_memory for type in types)
