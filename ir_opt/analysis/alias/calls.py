"""Summarises each called function, callees first, to a fixpoint over recursion.

Model: a callee's alias graph, boiled down to what concerns its arguments and results.
Invariant: a summary only grows, and the last one holds for every call. No pass adds to what a function does for
its callers, so a summary stays true while a pass rewrites the function.
Not tried: different summaries for different calls.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from ir_opt.analysis.alias.graph import OUTSIDE, AliasGraph, Node
from ir_opt.analysis.alias.summary import Returned, Summary
from ir_opt.analysis.flow.graphs import reverse_postorder
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call, MayShareSource, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import SymbolTables
from ir_opt.ir.values import Value


class CallSummaries:
    """One serves all the functions of a module."""

    def __init__(self, conservative: bool, aliases: Callable[[Operation, CallSummaries], AliasGraph]) -> None:
        """`aliases` builds a function's graph anew, from the summaries as they then are."""
        self.conservative = conservative
        """Whether an undeclared op or external function may keep what it is given."""
        self._aliases = aliases
        self._symbols = SymbolTables()
        self._summaries: dict[Operation, Summary] = {}

    def of(self, op: Operation) -> tuple[Operation, Summary] | None:
        function = self.callee(op)
        return (function, self.summary(function)) if function else None

    def summary(self, function: Operation) -> Summary:
        if function not in self._summaries:
            self._summarise_from(function)
        return self._summaries[function]

    def callee(self, op: Operation) -> Operation | None:
        """The function with a body that an op names. An undeclared op that names one may well call it."""
        path = Call.callee(op)
        function = self._symbols.resolve(op, path) if path else None
        if function is None or function is op or not (function.regions and function.regions[0].blocks):
            return None
        return None if function.has_trait(Trait.SYMBOL_TABLE) else function

    def written_by(self, op: Operation) -> list[Value]:
        """The operands whose buffers an op may write, by what is declared of it or by what its callee does."""
        if effects := effects_of(op):
            return effects.written
        call, callee = op.interface(Call), self.of(op)
        arguments = select(call.arguments, op) if call else []
        if callee and call and len(arguments) == len(callee[0].regions[0].blocks[0].arguments):
            return [arguments[number] for number in sorted(callee[1].writes | callee[1].keeps)]
        return [value for value in op.operands if value.type.may_refer_to_memory]

    def _summarise_from(self, root: Operation) -> None:
        callers: defaultdict[Operation, dict[Operation, None]] = defaultdict(dict)

        def new_callees(function: Operation) -> list[Operation]:
            self._summaries[function] = Summary()
            calls = (op for op in function.walk() if op.implements(Call) or effects_of(op) is None)
            callees = [callee for op in calls if (callee := self.callee(op))]
            for callee in callees:
                callers[callee][function] = None
            return [callee for callee in callees if callee not in self._summaries]

        stale = dict.fromkeys(reverse_postorder([root], new_callees))
        while stale:
            function, _ = stale.popitem()
            summary = _joined(self._summaries[function], self._summarise(self._aliases(function, self)))
            if summary != self._summaries[function]:
                self._summaries[function] = summary
                stale.update(callers[function])

    def _summarise(self, graph: AliasGraph) -> Summary:
        parameters = {value: n for n, value in enumerate(graph.order.function.regions[0].blocks[0].arguments)}

        def behind(nodes: Iterable[Node]) -> frozenset[int]:
            return frozenset(parameters[node] for node in graph.ancestors(nodes) if node in parameters)

        # What is tied to another argument, as a token is to its group, outlives the call.
        tied = [source for value in parameters for source in graph.sources.get(value, ())]
        users = dict.fromkeys(op for node in graph.descendants(parameters) for op in graph.users(node))
        return Summary(
            keeps=behind([*graph.escapes, *tied]),
            compares=behind(graph.compared),
            separates=behind(node for node, _ in graph.separated),
            frees=behind(node for node, _ in graph.freed),
            writes=behind(graph.node(value) for op in users for value in self.written_by(op)),
            shares=behind(graph.node(value) for op in graph.passing_on for value in self._shared_by(op)),
            results=_results(graph, parameters),
            holds_by_unknown=bool(graph.held_by_unknown),
            reaches_outside=bool(graph.unseen) or any(n not in parameters for n in graph.targets.get(OUTSIDE, ())),
            may_switch_device=bool(graph.possible_device_switches),
            has_barrier=bool(graph.barriers),
            switches_device=bool(graph.device_switches),
        )

    def _shared_by(self, op: Operation) -> list[Value]:
        if (call := op.interface(Call)) and (callee := self.of(op)) and callee[1].shares:
            return [value for value in select(call.arguments, op) if value.type.may_refer_to_memory]
        return op.operands[:1] if op.implements(MayShareSource) else []


def _results(graph: AliasGraph, parameters: dict[Value, int]) -> tuple[Returned, ...]:
    returns = [[graph.node(value) for value in op.operands] for op in graph.returns]
    returned_twice = set()
    for nodes in returns:
        counts = Counter(map(graph.component, nodes))
        returned_twice |= {node for node in nodes if counts[graph.component(node)] > 1}

    def returned(nodes: list[Value]) -> Returned:
        origins = list(graph.ancestors(nodes))
        return Returned(
            arguments=frozenset(parameters[node] for node in origins if node in parameters),
            is_fresh=all(node in graph.fresh and node not in returned_twice for node in nodes),
            from_outside=any(OUTSIDE in graph.sources.get(node, ()) for node in origins if node not in parameters),
            is_kept=any(node in graph.escaping for node in origins if node is not OUTSIDE),
            is_derived=any(node in graph.fresh or (node in parameters and node not in nodes) for node in origins),
        )

    count = max(map(len, returns), default=0)
    return tuple(returned([nodes[n] for nodes in returns if n < len(nodes)]) for n in range(count))


def _joined(old: Summary, new: Summary) -> Summary:
    """A result that was once seen not to be fresh stays so, which makes the fixpoint certain."""
    if len(old.results) != len(new.results):
        return new
    pairs = zip(old.results, new.results, strict=True)
    return new._replace(results=tuple(b._replace(is_fresh=a.is_fresh and b.is_fresh) for a, b in pairs))
