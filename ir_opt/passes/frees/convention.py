"""Which results of a function its callers own.

The convention is mlir-opt's: all of them, so what a function does not own it returns as a copy. But a caller may
rely on getting back the very buffer that it passed. Where one could tell, nothing is copied and nothing is owned.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.flow.graphs import reverse_postorder
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.ownership import FaultKind, Ownerships
from ir_opt.ir.effects import calls_declared_function, effects_of, has_timing
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, MemRefType
from ir_opt.ir.values import Value
from ir_opt.rewrite.maker import HEAP, can_copy

_WRONG_FREES = FaultKind.DOUBLE_FREE, FaultKind.FREE_OF_STACK, FaultKind.FREE_OF_GLOBAL


class Convention:
    def __init__(self, functions: Iterable[Operation], analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self.ownerships = Ownerships(analyses_of)
        self._analyses_of = analyses_of
        self._mentions: defaultdict[Operation, list[tuple[Operation, Operation]]] = defaultdict(list)
        """Each op that names a function, with the function that it is in."""
        callees: dict[Operation, list[Operation]] = {function: [] for function in functions}
        for function, called in callees.items():
            analyses = analyses_of(function)
            for op in analyses.order.ops:
                if (op.implements(Call) or not op.operands) and (callee := analyses.calls.callee(op)):
                    self._mentions[callee].append((op, function))
                    called += [callee] * (callee in callees)
        self.callees_first = reverse_postorder(reversed(callees), callees.__getitem__)[::-1]
        self.copied = {function: set(self._copyable_results(function)) for function in callees}
        self.owned: dict[Operation, dict[int, Allocation]] = {}
        """How each result that callers own is freed. Until a function is rewritten, this is what it will offer."""
        for function in callees:
            results = analyses_of(function).calls.summary(function).results if function in self._mentions else ()
            fresh = (n for n, result in enumerate(results) if result.is_fresh and not result.is_kept)
            self.owned[function] = dict.fromkeys((*self.copied[function], *fresh), HEAP)

    def owned_results(self, op: Operation, analyses: FunctionAnalyses) -> dict[Value, Allocation]:
        """Of a call that nothing is declared of."""
        call = op.interface(Call)
        if not call or call.is_indirect or has_timing(op.prototype.definition) or calls_declared_function(op):
            return {}
        callee = analyses.calls.callee(op)
        is_trusted = callee is None and not analyses.calls.conservative
        owned = dict.fromkeys(range(len(op.results)), HEAP) if is_trusted else self.owned.get(callee or op, {})
        return {r: owned[n] for n, r in enumerate(op.results) if n in owned and isinstance(r.type, MemRefType)}

    def _copyable_results(self, function: Operation) -> Iterable[int]:
        analyses, mentions = self._analyses_of(function), self._mentions.get(function, [])
        returned = [op.operands for op in analyses.edges.returns if op.operands]
        if not returned or not any(can_copy(value.type) for value in returned[0]):
            return
        # With a flag among its results, it may well say itself who owns what.
        if mentions and any(value.type == I1 for value in returned[0]):
            return
        summary = analyses.calls.summary(function)
        for number, (result, value) in enumerate(zip(summary.results, returned[0], strict=False)):
            if not can_copy(value.type) or result.from_outside or result.is_kept or result.arguments & summary.frees:
                continue
            is_global = bool(mentions) and any(
                map(_is_global, analyses.aliases.ancestors(analyses.aliases.node(each[number]) for each in returned))
            )
            can_tell = is_global or any(self._can_tell(op, number, caller) for op, caller in mentions)
            if not can_tell or any(self._frees_wrongly(caller) for _, caller in mentions):
                yield number

    def _can_tell(self, op: Operation, number: int, caller: Operation) -> bool:
        """Whether the result, or what it may be, can be written after the call."""
        if not op.implements(Call) or number >= len(op.results):
            return True
        analyses = self._analyses_of(caller)
        graph, order = analyses.aliases, analyses.order
        is_top_level = order.trace(op.block)[0] is caller.regions[0].blocks[0]
        component = graph.component(graph.node(op.results[number]))
        return analyses.get(_last_writes).get(component, -1) > (order.positions[op] if is_top_level else -1)

    def _frees_wrongly(self, caller: Operation) -> bool:
        """Then it already takes the result for its own."""
        return any(fault.is_certain and fault.kind in _WRONG_FREES for fault in self.ownerships.of(caller).faults)


def _is_global(node: Node) -> bool:
    op = node.defining_op if isinstance(node, Value) else None
    effects = effects_of(op) if op else None
    return bool(op and effects and not op.operands and not op.regions and not effects.allocated)


def _last_writes(analyses: FunctionAnalyses) -> dict[Node, int]:
    """By alias component. What leaves the function may be written after all its ops."""
    graph, last = analyses.aliases, {}
    for position, op in enumerate(graph.order.ops):
        for value in analyses.calls.written_by(op):
            last[graph.component(graph.node(value))] = position
    leaving = [*graph.escapes, *(graph.node(value) for op in graph.returns for value in op.operands)]
    return last | {graph.component(node): len(graph.order.ops) for node in leaving if node is not OUTSIDE}
