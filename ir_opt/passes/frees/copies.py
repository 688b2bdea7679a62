"""Whether a caller could tell a copy from the buffer that a call gives it.

Model: it could if, after the call, either may change or show more than its elements. Both lie in one alias
component. Any global may be any buffer from outside, so these count as one component.
Invariant: "no" holds on every path.
Not tried: which elements change.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, cached_property

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.flow.call_graph import is_plain_call
from ir_opt.analysis.flow.graphs import reachable
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import compared_by
from ir_opt.analysis.lifetime.results import is_global
from ir_opt.analysis.predicates import only_frees
from ir_opt.ir.effects import effects_of, has_timing, timing_of
from ir_opt.ir.interfaces import CurrentDevice
from ir_opt.ir.interfaces.structure import Slices
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

Mentions = Mapping[Operation, Mapping[Operation, Operation]]
"""For a function, each op that names it, with the function that the op is in."""


class Observers:
    """Ask before any function is rewritten."""

    def __init__(self, mentions: Mentions, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self._mentions, self._analyses_of = mentions, analyses_of
        self._last_outside = cache(self._last_change_outside)

    def can_tell(self, op: Operation, number: int, caller: Operation) -> bool:
        if not is_plain_call(op) or number >= len(op.results):
            return True
        analyses = self._analyses_of(caller)
        graph, order = analyses.aliases, analyses.order
        component = graph.component(graph.node(op.results[number]))
        if component is OUTSIDE or component in analyses.get(_components_of_globals):
            last = self._last_outside(caller)
        else:
            last = analyses.get(_last_changes).get(component, -1)
        runs_once = order.trace(op.block)[0] is caller.regions[0].blocks[0]
        return last > (order.positions[op] if runs_once else -1)

    def _last_change_outside(self, function: Operation) -> int:
        analyses = self._analyses_of(function)
        last, callee = analyses.get(_last_changes), analyses.calls.callee
        named = [last.get(component, -1) for component in (OUTSIDE, *analyses.get(_components_of_globals))]
        calls = [n for n in analyses.aliases.allocating if callee(analyses.order.ops[n]) in self._changing_globals]
        return max(*named, *calls, *analyses.aliases.unseen, -1)

    @cached_property
    def _changing_globals(self) -> Mapping[Operation, None]:
        """The functions that may, themselves or in a callee."""
        callers = {function: list(mentions.values()) for function, mentions in self._mentions.items()}
        return reachable((f for f in callers if _changes_global(self._analyses_of(f))), callers)


def _changes_global(analyses: FunctionAnalyses) -> bool:
    return any(component in analyses.get(_last_changes) for component in analyses.get(_components_of_globals))


def _components_of_globals(analyses: FunctionAnalyses) -> set[Node]:
    values = (result for op in analyses.order.ops for result in op.results if result.type.may_refer_to_memory)
    return {analyses.aliases.component(value) for value in values if is_global(value)}


def _last_changes(analyses: FunctionAnalyses) -> dict[Node, int]:
    """By alias component. What is exposed counts as changed after all the function's ops."""
    graph, order = analyses.aliases, analyses.order
    changes: list[tuple[int, Node]] = []
    changes += [(n, graph.node(value)) for n, op in enumerate(order.ops) for value in analyses.calls.written_by(op)]
    changes += [(order.positions[wait], node) for node, wait in graph.waits]
    exposed = [value for op in graph.returns for value in op.operands]
    exposed += [value for op in order.ops for value in _exposed_by(op) if value.type.may_refer_to_memory]
    changes += [(len(order.ops), node) for node in (*graph.escapes, *graph.compared, *map(graph.node, exposed))]
    last: dict[Node, int] = {}
    for position, node in changes:
        last[graph.component(node)] = max(position, last.get(graph.component(node), -1))
    return last


def _exposed_by(op: Operation) -> list[Value]:
    """The buffers of which more than the elements matter: the address, what lies around them, or the device."""
    effects = effects_of(op)
    if op.implements(CurrentDevice) or has_timing(timing_of(op)):
        return [*op.operands, *op.results]
    if effects and effects.freed and op.results:
        return list(compared_by(op))
    if effects and effects.viewed and not (effects.is_whole_view or op.implements(Slices)):
        return [] if all(map(only_frees, op.results[0].users)) else [effects.viewed]
    return []
