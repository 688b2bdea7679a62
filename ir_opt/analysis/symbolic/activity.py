"""Tells at once what a range of ops does with buffers, so that a run can skip it or go through it only once.

Model: running counts, over the program order, of the ops that concern buffers.
Invariant: a range that is not eventful leaves every buffer allocated, and named, as it was.
Not tried: which buffers an op concerns.
"""

from __future__ import annotations

from itertools import accumulate

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.effects import is_inert
from ir_opt.ir.types import I1


class Activity:
    def __init__(self, analyses: FunctionAnalyses) -> None:
        order, graph = analyses.order, analyses.aliases
        inert = {prototype: is_inert(prototype) for prototype in {op.prototype for op in order.ops}}
        passing_flags = (edge.sender for edge in analyses.edges if any(value.type == I1 for value in edge.receivers))
        events = {order.positions[op] for op in (*graph.freeing, *graph.passing_on, *passing_flags)}
        events.update(graph.allocating)
        self._events_before = [0, *accumulate(position in events for position in range(len(order.ops)))]
        self._concerns_before = [0, *accumulate(not inert[op.prototype] for op in order.ops)]

    def is_eventful(self, start: int, end: int) -> bool:
        """Whether it may allocate, free or pass on a buffer, or pass on a flag."""
        return self._events_before[start] < self._events_before[end]

    def concerns_buffers(self, start: int, end: int) -> bool:
        return self._concerns_before[start] < self._concerns_before[end] or self.is_eventful(start, end)
