"""Proves that two values, where both are in scope, are never the same buffer.

Model: a new buffer differs from all that was defined before it. A value that is chosen from several differs if each
of those does, and two that a loop carries together differ if they do on each edge, given that they did before.
Invariant: true is a proof. False says nothing.
Not tried: conditions, and proofs of more than a few steps.
"""

from __future__ import annotations

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.interfaces import MayShareSource
from ir_opt.ir.interfaces.scalars import Selects
from ir_opt.ir.values import Value

_MOST_PAIRS = 64


def are_distinct(a: Value, b: Value, analyses: FunctionAnalyses) -> bool:
    graph, incoming = analyses.aliases, analyses.edges.incoming
    pending, assumed = [(a, b)], set[tuple[Value, Value]]()
    for values in pending:
        older, newer = sorted(map(graph.node, values), key=analyses.order.defined_at)
        pair = older, newer
        if older is newer or len(assumed) > _MOST_PAIRS or _may_reuse_memory(newer, analyses):
            return False
        if pair in assumed or (newer in graph.fresh and (older in graph.fresh or older.owner is not newer.owner)):
            continue
        assumed.add(pair)
        if (op := newer.defining_op) and op.implements(Selects):
            pending += [(older, choice) for choice in op.operands[1:]]
        elif newer in incoming and all(edge.is_exact for edge in incoming[newer]):
            for edge in (edge for edge in incoming[newer] if not edge.is_never_taken):
                sent = {receiver: value for value, receiver in edge.pairs}
                pending.append((sent.get(older, older), sent[newer]))
        elif graph.component(older) is graph.component(newer) or graph.fresh.isdisjoint(pair):
            return False
    return True


def _may_reuse_memory(value: Value, analyses: FunctionAnalyses) -> bool:
    """A new buffer that may lie where its source does, as the result of a reallocation may."""
    if (op := value.defining_op) is None:
        return False
    callee = analyses.calls.of(op)
    return op in analyses.aliases.freeing or op.implements(MayShareSource) or bool(callee and callee[1].shares)
