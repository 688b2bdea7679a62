"""Which values cannot be told apart by their addresses, as the choice of a free slot needs them to be.

Model: an address is kept along exact edges, selects, and the views that say so. Any other way may change it.
Invariant: an alias that is not `displaced` has the address of the buffer that it holds.
Not tried: what a callee does to an address.
"""

from __future__ import annotations

from collections.abc import Collection

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.handovers import Handovers, keeps_address
from ir_opt.analysis.lifetime.results import is_global
from ir_opt.ir.interfaces.scalars import Selects, TakesAddress
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse


def displaced(analyses: FunctionAnalyses, buffers: Collection[Value]) -> Collection[Node]:
    """The aliases whose address does not tell which of the buffers they hold."""
    graph, handovers = analyses.aliases, analyses.get(Handovers)

    def has_address(node: Node) -> bool:
        if not isinstance(node, Value):
            return False
        op = node.defining_op
        if op and (op.implements(TakesAddress) or (op.implements(Selects) and isinstance(node.type, MemRefType))):
            return all(map(keeps_address, op.operands))
        return node in buffers or handovers.keeps_address(node)

    moved = [node for node in graph.descendants(buffers) if not has_address(node)]
    return graph.descendants([*moved, *filter(_may_be_poison, graph.targets)])


def _may_be_poison(node: Node) -> bool:
    """It comes from nothing, and names no global. A slot that is chosen by its address would be poison too."""
    op = node.defining_op if isinstance(node, Value) else None
    return op is not None and is_global(node) and not op.implements(SymbolUse)
