"""Turns buffers into slots.

A buffer whose earlier instance may be live when it is allocated again needs several. It forms a *pool* with the
buffers of its type that may be in the same values, such as the one that its loop starts from. An allocation that finds
n values holding buffers of its pool takes the first of n + 1 slots that none of them has. Any other buffer is a pool
of one slot.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ir_opt.analysis.arena.addresses import displaced
from ir_opt.analysis.arena.interference import Slot
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.intervals import union
from ir_opt.ir.values import Value
from ir_opt.passes.placement.arena.needs import Need
from ir_opt.passes.placement.rules import gives_affine_operands


class Pool(NamedTuple):
    holders: dict[Value, list[Value]]
    """For each buffer, the values that may hold another of the pool when it is allocated."""
    slots: list[Slot]


def pools(analyses: FunctionAnalyses, needs: Mapping[Value, Need]) -> list[Pool]:
    spans = analyses.intervals.spans(list(needs))

    def slot(need: Need, buffers: list[Value]) -> Slot:
        births = list(map(analyses.order.defined_at, buffers))
        return Slot(*need, births, union(span for buffer in buffers for span in spans[buffer]))

    def pool(holders: dict[Value, list[Value]]) -> Pool:
        need = Need(max(needs[buffer].size for buffer in holders), max(needs[buffer].alignment for buffer in holders))
        takers: defaultdict[int, list[Value]] = defaultdict(list)
        for buffer, values in holders.items():
            for number in range(len(values) + 1):
                takers[number].append(buffer)
        return Pool(holders, [slot(need, buffers) for buffers in takers.values()])

    return list(map(pool, _groups(analyses, list(needs))))


def _groups(analyses: FunctionAnalyses, buffers: list[Value]) -> Iterator[dict[Value, list[Value]]]:
    """The `holders` of each pool."""
    graph, intervals = analyses.aliases, analyses.intervals

    def holders(members: list[Value]) -> dict[Value, list[Value]]:
        found = intervals.holders(members).items()
        return {member: [node for node in nodes if isinstance(node, Value)] for member, nodes in found}

    alone, carried = dict.fromkeys(buffers), intervals.carried(buffers)
    unfit = graph.ancestors(displaced(analyses, alone)) if carried else ()

    def may_join(other: Value, buffer: Value) -> bool:
        is_alike = other in alone and other.type == buffer.type
        return is_alike and other not in unfit and not gives_affine_operands(other, graph)

    for buffer in carried:
        if buffer in alone and (held := holders([buffer])[buffer]):
            met = () if buffer in unfit else graph.ancestors(held)
            members = {buffer, *(node for node in met if isinstance(node, Value) and may_join(node, buffer))}
            for member in members:
                del alone[member]
            yield holders(sorted(members, key=graph.order.defined_at))
    for buffer in alone:
        yield {buffer: []}
