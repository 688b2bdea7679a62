"""Where the results of a function come from, and what becomes of the results of its calls.

Model: walks up the alias graph from the operands of the returns.
Invariant: the `origins` of a result hold all that it may be, short of what a callee with a body does.
Not tried: which path is taken. What holds of a result holds on all its ways out.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.handovers import Handovers, can_be_freed_through, keeps_address
from ir_opt.analysis.predicates import is_on_stack
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value


class Results:
    def __init__(self, analyses: FunctionAnalyses) -> None:
        self._analyses = analyses
        self._graph = graph = analyses.aliases
        self.values: dict[int, list[Value]] = {}
        """For each result that is a memref, what each return gives for it."""
        self.overlapping: set[int] = set()
        """Those that may be the same buffer as another."""
        for op in graph.returns:
            components = [graph.component(graph.node(value)) for value in op.operands]
            counts = Counter(components)
            for number, value in enumerate(op.operands):
                if isinstance(value.type, MemRefType):
                    self.values.setdefault(number, []).append(value)
                    if counts[components[number]] > 1:
                        self.overlapping.add(number)
        self.origins = {number: graph.ancestors(map(graph.node, values)) for number, values in self.values.items()}
        """All that each may come from."""
        first_of: dict[tuple[Value, ...], int] = {}
        firsts = {n: first_of.setdefault(tuple(map(graph.node, values)), n) for n, values in self.values.items()}
        self.repeats = {number: first for number, first in firsts.items() if first != number}
        """Each that is always the same buffer as an earlier one, with that one."""

    def returned_as(self, value: Value) -> list[int]:
        return [number for number, nodes in self.origins.items() if value in nodes]

    def sole_makers(self, number: int) -> Collection[Value]:
        """The values that a result is handed on from, by ways that keep it fit to be freed.

        Empty if another result, other than a repeat of this one, may come from one of them.
        """
        into, values, makers = self._analyses.get(Handovers).into, list(self.values[number]), []
        seen: set[Value] = set()
        for value in values:
            if not can_be_freed_through(value):
                return ()
            if (root := self._graph.node(value)) not in seen:
                seen.add(root)
                values += [handover.values[slot] for handover, slot in into.get(root, ())]
                if root not in into:
                    makers.append(root)
        takers = {self.repeats.get(n, n) for maker in makers for n in self.returned_as(maker)}
        return makers if takers == {number} and number not in self.repeats else ()


def is_global(node: Node) -> bool:
    op = node.defining_op if isinstance(node, Value) else None
    effects = effects_of(op) if op else None
    return bool(op and effects and not op.operands and not op.regions and not effects.allocated)


def is_new(analyses: FunctionAnalyses, node: Node) -> bool:
    """Whether it may be a new buffer on the heap. What callees with bodies make is left aside."""
    if isinstance(node, Operation):
        return node.implements(Call)
    op = node.defining_op if isinstance(node, Value) and node in analyses.aliases.fresh else None
    return op is not None and not is_on_stack(op)


def is_displaced(analyses: FunctionAnalyses, node: Node) -> bool:
    """Whether a buffer may get another address there. What callees with bodies do is left aside."""
    if not isinstance(node, Value):
        return node is not OUTSIDE
    if node in analyses.aliases.fresh or is_global(node) or node.owner is analyses.function.regions[0].blocks[0]:
        return False
    if (op := node.defining_op) and analyses.calls.callee(op):
        return not all(map(keeps_address, op.operands))
    return not analyses.get(Handovers).keeps_address(node)


def may_be_freed(analyses: FunctionAnalyses) -> Collection[Node]:
    return analyses.aliases.ancestors(node for node, _ in analyses.aliases.freed)
