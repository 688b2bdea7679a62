"""Turns buffers into slots.

A buffer whose earlier instance may be live when it is allocated again needs several. It forms a *pool* with the
buffers of its type that may be in the same values, such as the one that its loop starts from. An allocation that finds
n values holding buffers of its pool takes the first of n + 1 slots that none of them has. Any other buffer is a pool
of one slot.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.arena.interference import Slot
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.intervals import Span, union
from ir_opt.ir.values import Value
from ir_opt.passes.placement.arena.choice import Need, displaced, maker_of
from ir_opt.passes.placement.rules import gives_affine_operands


class Pool(NamedTuple):
    holders: dict[Value, list[Value]]
    """For each buffer, the values that may hold another of the pool when it is allocated."""
    slots: list[Slot]


def pools(analyses: FunctionAnalyses, needs: Mapping[Value, Need]) -> list[Pool]:
    graph, intervals = analyses.aliases, analyses.intervals
    spans = intervals.spans(list(needs))

    def holders(buffers: list[Value]) -> dict[Value, list[Value]]:
        aliases = graph.descendants(buffers)
        live = {buffer: intervals.live_at(maker_of(buffer), aliases) for buffer in buffers}
        return {buffer: [node for node in nodes if isinstance(node, Value)] for buffer, nodes in live.items()}

    def pool(found: dict[Value, list[Value]]) -> Pool:
        need = Need(*map(max, zip(*map(needs.__getitem__, found), strict=True)))
        takers: defaultdict[int, list[Value]] = defaultdict(list)
        for buffer, values in found.items():
            for number in range(len(values) + 1):
                takers[number].append(buffer)
        return Pool(found, [slot(need, buffers) for buffers in takers.values()])

    def slot(need: Need, buffers: list[Value]) -> Slot:
        live: list[Span] = union(span for buffer in buffers for span in spans[buffer])
        return Slot(*need, [graph.order.defined_at(buffer) for buffer in buffers], live)

    found: list[Pool] = []
    alone = dict.fromkeys(needs)
    carried = intervals.carried(list(needs))
    unfit = graph.ancestors(displaced(analyses, needs)) if carried else ()
    for buffer in carried:
        if buffer in alone and (held := holders([buffer])[buffer]):
            fellows: list[Node] = [] if buffer in unfit else list(graph.ancestors(held))
            members = [b for b in fellows if isinstance(b, Value) and b in alone and b.type == buffer.type]
            members = [b for b in members if b not in unfit and not gives_affine_operands(b, graph)]
            members = sorted({buffer, *members}, key=graph.order.defined_at)
            found.append(pool(holders(members)))
            for member in members:
                del alone[member]
    return found + [pool({buffer: []}) for buffer in alone]
