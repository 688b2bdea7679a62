"""Reads the packing back from a function that has an arena, for the report.

Model: a view marked `ir_opt.slot` is a buffer of that many bytes, at a constant offset in its source.
"""

from __future__ import annotations

from typing import NamedTuple

from ir_opt.analysis.alias.build import build_aliases
from ir_opt.analysis.alias.views import ViewRoots
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.intervals import Intervals, Span
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

SLOT = "ir_opt.slot"


class Packed(NamedTuple):
    view: Operation
    offset: int
    size: int
    spans: list[Span]


def is_arena(buffer: Value) -> bool:
    return any(SLOT in user.prototype.attributes for user in buffer.users)


def packings(analyses: FunctionAnalyses) -> dict[Value, list[Packed]]:
    """For each arena."""
    places = {op: place for op in analyses.order.ops if SLOT in op.prototype.attributes and (place := _place(op))}
    if not places:
        return {}
    order, edges = analyses.order, analyses.edges
    graph = build_aliases(order, ViewRoots(order, apart=places), edges, analyses.waits, analyses.calls)
    spans = Intervals(graph, edges, analyses.extents.tree).spans([op.result for op in places])
    found: dict[Value, list[Packed]] = {}
    for op, place in places.items():
        found.setdefault(op.operands[0], []).append(Packed(op, *place, spans[op.result]))
    return found


def _place(view: Operation) -> tuple[int, int] | None:
    size = view.prototype.attributes[SLOT]
    offset = constant_of(view.operands[1]) if len(view.operands) > 1 and len(view.results) == 1 else None
    return (offset, size.value) if offset is not None and isinstance(size, IntegerAttr) else None
