"""The points at which values go to other values, where the ownership of a buffer can go along.

Model: a *handover* is one way out of a sender: a jump to one successor, a loop's start, a yield, a return, or one
choice of a select. Its *slots* are the places in its list of values.
Invariant: the edges of one handover all carry the same values, so one decision serves for them all.
Not tried: ownership along an edge that is not exact. No receiver of one can own a buffer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ir_opt.analysis.flow.edges import Edge
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.predicates import views_behind
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces.scalars import SameAllocation, Selects
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, MemRefType
from ir_opt.ir.values import Value


@dataclass(eq=False, frozen=True)
class Handover:
    sender: Operation
    way: int
    """Which successor, or which choice of a select."""
    values: Sequence[Value]
    edges: Sequence[Edge]
    """Empty for a return, and for a jump whose values cannot be followed."""

    @property
    def is_return(self) -> bool:
        return self.sender.has_trait(Trait.RETURN)

    def receivers(self, slot: int) -> list[Value]:
        return [edge.receivers[slot] for edge in self.edges]


Slot = tuple[Handover, int]


class Handovers:
    def __init__(self, analyses: FunctionAnalyses) -> None:
        edges, graph = analyses.edges, analyses.aliases
        self.at: defaultdict[Operation, list[Handover]] = defaultdict(list)
        for op, jumps in (edges.jumps | edges.unreachable_jumps).items():
            for way, edge in enumerate(jumps):
                handover = Handover(op, way, edge.values, [edge]) if edge.is_exact else Handover(op, way, (), ())
                self.at[op].append(handover)
        by_sender: defaultdict[Operation, list[Edge]] = defaultdict(list)
        for edge in (*edges, *edges.unreachable_exits):
            if edge.is_exact and not edge.sender.successors:
                by_sender[edge.sender].append(edge)
        for op, sent in by_sender.items():
            self.at[op].append(Handover(op, 0, sent[0].values, sent))
        for op in (op for op in edges.returns if op.has_trait(Trait.RETURN)):
            self.at[op].append(Handover(op, 0, op.operands[:], ()))
        # A select that goes no further needs no ownership: its operands can outlive it.
        for node in graph.ancestors(graph.node(value) for handover in self for value in handover.values):
            select = node.defining_op if isinstance(node, Value) else None
            if select and select.implements(Selects) and select.operands[0].type == I1:
                choices = enumerate([value] for value in select.operands[1:])
                self.at[select] = [Handover(select, way, c, [Edge(select, c, select.results)]) for way, c in choices]
        self.into: defaultdict[Value, list[Slot]] = defaultdict(list)
        """For each memref that can come to own a buffer, the slots that it is set from."""
        all_edges = chain(edges, *edges.unreachable_jumps.values())
        unfollowed = {receiver for edge in all_edges if not edge.is_exact for receiver in edge.receivers}
        for handover in self:
            for slot in range(len(handover.values)):
                for receiver in handover.receivers(slot):
                    if isinstance(receiver.type, MemRefType) and receiver not in unfollowed:
                        self.into[receiver].append((handover, slot))

    def keeps_address(self, receiver: Value) -> bool:
        """Whether it has the address of whichever buffer it is handed."""
        slots = self.into.get(receiver)
        return slots is not None and all(keeps_address(handover.values[slot]) for handover, slot in slots)

    def __iter__(self) -> Iterator[Handover]:
        return (handover for handovers in list(self.at.values()) for handover in handovers)


def can_be_freed_through(value: Value) -> bool:
    """Whether a free of it frees its root."""
    return all(view.op.implements(SameAllocation) for view in views_behind(value))


def keeps_address(value: Value) -> bool:
    """Whether it has the address of its root."""
    views = (view.op.interface(SameAllocation) for view in views_behind(value))
    return all(view and view.keeps_address for view in views)
