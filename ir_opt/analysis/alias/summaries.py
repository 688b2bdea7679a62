"""Summarises what each called function does with buffers, to a fixpoint over recursion."""

from __future__ import annotations

from collections import Counter, defaultdict

from ir_opt.analysis.alias.build import Returned, Summary, trace_aliases
from ir_opt.analysis.alias.graph import OUTSIDE, AliasGraph
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Effects
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import SymbolTables
from ir_opt.ir.values import Value


class CallSummaries:
    """The way into the alias analysis. One serves all the functions of a module."""

    def __init__(self, conservative: bool = False) -> None:
        self.conservative = conservative
        """Whether an undeclared op or external function may keep what it is given."""
        self._symbols = SymbolTables()
        self._summaries: dict[Operation, Summary] = {}

    def aliases(self, order: ProgramOrder) -> AliasGraph:
        return trace_aliases(order, self)

    def of(self, op: Operation) -> tuple[Operation, Summary] | None:
        function = self._callee(op)
        if function is None:
            return None
        if function not in self._summaries:
            self._summarise_from(function)
        return function, self._summaries[function]

    def _callee(self, op: Operation) -> Operation | None:
        """An undeclared op that names a function may well call it."""
        path = Call.callee(op)
        function = self._symbols.resolve(op, path) if path else None
        if function is None or function is op or not (function.regions and function.regions[0].blocks):
            return None
        return None if function.has_trait(Trait.SYMBOL_TABLE) else function

    def _summarise_from(self, root: Operation) -> None:
        """Callees first. Each summary starts by claiming nothing, and can only grow."""
        layouts: dict[Operation, ProgramOrder] = {}
        callers: defaultdict[Operation, dict[Operation, None]] = defaultdict(dict)
        finished: list[Operation] = []
        pending = [(root, False)]
        while pending:
            function, is_finished = pending.pop()
            if is_finished:
                finished.append(function)
            elif function not in self._summaries:
                self._summaries[function] = Summary()
                layouts[function] = ProgramOrder(function)
                pending.append((function, True))
                for op in layouts[function].ops:
                    if (op.implements(Call) or not op.implements(Effects)) and (callee := self._callee(op)):
                        callers[callee][function] = None
                        pending.append((callee, False))
        stale = dict.fromkeys(reversed(finished))
        while stale:
            function, _ = stale.popitem()
            summary = _joined(self._summaries[function], _summarise(self.aliases(layouts[function])))
            if summary != self._summaries[function]:
                self._summaries[function] = summary
                stale.update(callers[function])


def _summarise(graph: AliasGraph) -> Summary:
    parameters = {value: n for n, value in enumerate(graph.order.function.regions[0].blocks[0].arguments)}
    freed = graph.ancestors(node for node, _ in graph.freed)
    returns = [[graph.node(value) for value in op.operands] for op in graph.returns]
    is_shared = {
        node for nodes in returns for counts in [Counter(map(graph.component, nodes))] for node in nodes
        if counts[graph.component(node)] > 1
    }  # fmt: skip

    def returned(nodes: list[Value]) -> Returned:
        origins = list(graph.ancestors(nodes))
        from_outside = any(OUTSIDE in graph.sources.get(node, ()) for node in origins if node not in parameters)
        return Returned(
            frozenset(parameters[node] for node in origins if node in parameters),
            all(node in graph.fresh and node not in is_shared for node in nodes),
            from_outside,
            any(node in graph.escaping for node in origins if node is not OUTSIDE),
            any(node in graph.fresh or (node in parameters and node not in nodes) for node in origins),
        )

    count = max(map(len, returns), default=0)
    return Summary(
        keeps=frozenset(number for value, number in parameters.items() if value in graph.escaping),
        frees=frozenset(parameters[node] for node in freed if node in parameters),
        results=tuple(returned([nodes[n] for nodes in returns if n < len(nodes)]) for n in range(count)),
        lends=bool(graph.held_by_unknown),
        reaches_outside=bool(graph.unseen) or any(node not in parameters for node in graph.targets.get(OUTSIDE, ())),
        has_barrier=bool(graph.barriers),
    )


def _joined(old: Summary, new: Summary) -> Summary:
    """A result that was once seen not to be fresh stays so, which makes the fixpoint certain."""
    if len(old.results) != len(new.results):
        return new
    pairs = zip(old.results, new.results, strict=True)
    return new._replace(results=tuple(b._replace(is_fresh=a.is_fresh and b.is_fresh) for a, b in pairs))
