"""How values reach block arguments, and the results of ops with regions.

Model: an *edge* hands some values to some receivers when its sender runs.
Invariant: along an exact edge each receiver becomes the value in its place, and an op whose flow is exact has no
other way to set its region arguments and results, loop counters aside.
Not tried: the flow of an unknown op. Its edges are marked inexact, and each analysis says what it makes of those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Branch, RegionFlow, select
from ir_opt.ir.interfaces.evaluation import constant_trip_count
from ir_opt.ir.interfaces.scalars import Counts
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Edge(NamedTuple):
    sender: Operation
    values: Sequence[Value]
    receivers: Sequence[Value]
    is_exact: bool = True

    @property
    def pairs(self) -> Iterator[tuple[Value, Value]]:
        """Each value with its receiver."""
        return zip(self.values, self.receivers, strict=False)

    def value_for(self, receiver: Value) -> Value:
        return self.values[self.receivers.index(receiver)]

    @property
    def is_never_taken(self) -> bool:
        """The way round a loop that is known to run."""
        skips_regions = bool(self.receivers) and self.receivers[0].owner is self.sender
        return skips_regions and bool(constant_trip_count(self.sender))


class ValueEdges:
    def __init__(self, order: ProgramOrder) -> None:
        self.jumps: dict[Operation, list[Edge]] = {}
        """For a terminator, one edge for each successor."""
        self.to_arguments: defaultdict[Operation, list[Edge]] = defaultdict(list)
        self.to_results: defaultdict[Operation, list[Edge]] = defaultdict(list)
        """By sender: an op with regions, or a terminator in one."""
        self.exact_ops: set[Operation] = set()
        self.returns: list[Operation] = []
        """The terminators that leave the function."""
        self.unreachable_jumps: dict[Operation, list[Edge]] = {}
        self.unreachable_exits: list[Edge] = []
        """These never run, but must go on passing as many values as their receivers take."""
        for region in {block.region: None for block in order.starts} if order.has_unreachable_blocks else ():
            ends = (block.last for block in region.blocks if block.last and block not in order.starts)
            self.unreachable_jumps |= {op: _jumps(op) for op in ends if op.successors}
        for block in order.starts:
            if block.last and block.last.successors:
                self.jumps[block.last] = _jumps(block.last)
            elif block.last and block.region.owner is order.function:
                self.returns.append(block.last)
        for op in order.ends:
            if op is not order.function:
                self._add_regions(op, order)

    def _add_regions(self, op: Operation, order: ProgramOrder) -> None:
        flow = op.interface(RegionFlow)
        ways = list(flow.edges(op)) if flow and flow.edges and not op.is_opaque else None
        # Of a terminator with no format, we cannot tell which operand becomes which result.
        if ways is not None and all(sender.prototype.groups for sender, _, _ in ways):
            self.exact_ops.add(op)
            for sender, values, receivers in ways:
                if receivers and sender not in order.positions:
                    self.unreachable_exits.append(Edge(sender, values[:], receivers))
                elif receivers:
                    edges = self.to_results if receivers[0].owner is op else self.to_arguments
                    edges[sender].append(Edge(sender, values[:], receivers))
        elif op.results:
            for block in (block for region in op.regions for block in order.blocks(region)):
                if block.last and not block.successors:
                    self.to_results[block.last].append(Edge(block.last, block.last.operands, op.results, False))

    @cached_property
    def incoming(self) -> Mapping[Value, list[Edge]]:
        found: dict[Value, list[Edge]] = {}
        for edge in self:
            for receiver in edge.receivers:
                found.setdefault(receiver, []).append(edge)
        return found

    def __iter__(self) -> Iterator[Edge]:
        for by_sender in self.jumps, self.to_arguments, self.to_results:
            for edges in by_sender.values():
                yield from edges


def may_end_block(op: Operation) -> bool:
    """Whether it may be a terminator. The text of a counted loop may leave that out, but can have no unknown one."""
    is_in_counted_loop = op.parent is not None and op.parent.implements(Counts)
    return op.next is None and (op.has_trait(Trait.TERMINATOR) or not is_in_counted_loop)


def _jumps(op: Operation) -> list[Edge]:
    if (branch := op.interface(Branch)) and not op.is_opaque:
        pairs = zip(op.successors, branch.arguments, strict=False)
        return [Edge(op, select(passed, op), block.arguments) for block, passed in pairs]
    return [Edge(op, op.operands, block.arguments, False) for block in op.successors]
