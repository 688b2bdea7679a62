"""Decides where each free goes. Nothing moves until all are decided, so positions stay valid."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import Free, find_frees
from ir_opt.analysis.lifetime.last_uses import LastUses, Limit, Reason
from ir_opt.ir.blocks import Block
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Move(NamedTuple):
    free: Free
    limit: Limit
    point: Operation | Block | None
    """After this op, or at the start of this block. None if the free must stay where it is."""
    rank: tuple[int, ...]
    """Sorts the frees as they will stand. It starts with the position of what will follow."""


class Plan:
    def __init__(self, analyses: FunctionAnalyses) -> None:
        self.graph = graph = analyses.aliases
        self._fences = analyses.fences
        self.order = graph.order
        self._frees = find_frees(graph.order, analyses.guards, graph.freeing)
        self._comparisons: dict[Node, tuple[int, int]] = {}
        """By component: the position of the last free that compares addresses, and the oldest buffer's birth."""
        for free in self._frees:
            for node in map(graph.node, free.compared):
                birth = self.order.defined_at(node) if node in graph.fresh else -2
                _, oldest = self._comparisons.get(graph.component(node), (0, birth))
                self._comparisons[graph.component(node)] = self.order.positions[free.op], min(birth, oldest)
        self.moves: dict[Operation, Move] = {}
        for free in self._frees:
            self.moves[free.op] = self._plan(free)

    @cached_property
    def _last_uses(self) -> LastUses:
        """A free that compares addresses is a use: all that it compares must still be allocated."""
        no_uses = {op for free in self._frees for op in (*free.feeders, *free.inner)}
        return LastUses(self.graph, self._fences, no_uses.union(free.op for free in self._frees if not free.compared))

    @cached_property
    def _part_positions(self) -> list[int]:
        return sorted({self.order.positions[op] for free in self._frees for op in free.parts})

    def distance(self, move: Move) -> int:
        """How many ops the free passes. Passing another free is no gain, so those do not count."""
        start, end = move.rank[0], self.order.positions[move.free.op]
        frees_passed = bisect_left(self._part_positions, end) - bisect_left(self._part_positions, start)
        return end - start - frees_passed if move.point else 0

    def may_be_copied(self, free: Free) -> bool:
        is_compared = any(self._component(buffer) in self._comparisons for buffer in free.buffers)
        return not (is_compared or free.op.results)

    def limit_from(self, free: Free, position: int) -> int:
        """The position that a copy of the free would have to stay after, if it stood at `position`."""
        uses = (self._last_uses.limit(buffer, free.op, position).position for buffer in free.buffers)
        return max([*uses, *map(self.order.defined_at, free.needs)])

    def _component(self, value: Value) -> Node:
        return self.graph.component(self.graph.node(value))

    def _plan(self, free: Free) -> Move:
        order = self.order
        position, trace = order.positions[free.op], order.trace(free.op.block)
        limits = [Limit(order.starts[trace[0]] - 1, Reason.BRANCH)]
        leaders: list[Move] = []  # The frees whose results it needs, which move with it.
        for value in free.needs:
            leader = self.moves.get(value.defining_op) if value.defining_op else None
            if leader and not leader.free.compared and not free.compared:
                leaders.append(leader)
                limits.append(Limit(leader.rank[0] - 1, Reason.OPERAND, leader.free.op))
            else:
                limits.append(Limit(order.defined_at(value), Reason.OPERAND))
        for buffer in free.buffers:
            last, oldest = self._comparisons.get(self._component(buffer), (-1, 0)) if self._comparisons else (-1, 0)
            is_compared = last != position and oldest <= order.defined_at(self.graph.node(buffer))
            limits.insert(0, self._last_uses.limit(buffer, free.op, position, last if is_compared else -1))

        limit = max(limits, key=attrgetter("position"))
        if limit.position >= position:
            return Move(free, limit, None, (position + 1,))
        point = order.point_after(limit.position, trace)
        # mlir-opt takes allocations in order and puts each free directly after the last use, so the
        # youngest buffer's comes first. One that needs another free's result keeps its turn.
        born = max(order.defined_at(self.graph.node(buffer)) for buffer in free.buffers)
        follows = any(leader.point is point for leader in leaders)
        rank = order.position_after(point), follows, position if follows else -born, position
        return Move(free, limit, point, rank)
