"""What the alias graph settles about who frees a buffer, on every path at once.

Model: a buffer can be freed only through a descendant of its node.
Invariant: "never freed", and a flag that is known, hold on every path.
Not tried: conditions. `lifetime/ownership.py` follows those, at a cost that the report avoids.
"""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.lifetime.frees import accounted_for
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


def never_freed(graph: AliasGraph) -> Callable[[Value], bool]:
    """Tells whether a new buffer is one that no op may free, that is not returned, and that does not escape."""
    claimed = accounted_for(graph)
    # Where two results of a call may be one buffer, the call is the node that both come from.
    return lambda buffer: buffer not in claimed and (buffer in graph.fresh or buffer.defining_op not in claimed)


def retained_flags(
    graph: AliasGraph, op: Operation, free: ConditionalFree, known: Callable[[Value], StaticValue]
) -> list[StaticValue]:
    """The results of a conditional free: for each retained buffer, whether the op was told to free it."""
    effects = effects_of(op)
    pairs = zip(effects.freed if effects else (), select(free.conditions, op), strict=False)
    conditions = [(graph.node(value), known(condition)) for value, condition in pairs]
    surely = {root for root, holds in conditions if holds}
    maybe = {root for root, holds in conditions if holds != 0}
    components = {graph.component(root) for root in maybe}
    # Two values that are both new are different buffers, even in one component.
    not_new = {graph.component(root) for root in maybe - graph.fresh}

    def flag(root: Value) -> StaticValue:
        if root in surely:
            return 1
        may_be_among = root in maybe or graph.component(root) in (not_new if root in graph.fresh else components)
        return None if may_be_among else 0

    return [flag(graph.node(value)) for value in select(free.retained, op)]
