"""What an allocation or a free may not cross, although no value orders the two. Every pass that moves one asks here.

Model: three kinds of order are not data flow.
- Another thread may use a buffer up to a *barrier*, unless our own thread allocates it in the default memory space.
- Device memory belongs to the *device that is current*, which a switch or unknown code may change.
- Two buffers that are alive together have *different addresses*. A program that looks at an address can tell.
Invariant: a move that crosses no fence changes none of these.
Not tried: which threads a barrier joins, or which device a switch selects.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from ir_opt.analysis.alias.graph import AliasGraph, Node
from ir_opt.analysis.predicates import is_in_default_space
from ir_opt.ir.interfaces import Allocation, CurrentDevice
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value


class FenceKind(Enum):
    BARRIER = auto()
    DEVICE_SWITCH = auto()


class Fence(NamedTuple):
    position: int
    kind: FenceKind


class Fences:
    def __init__(self, graph: AliasGraph, conservative: bool) -> None:
        self._graph = graph
        self._conservative = conservative
        self._observed = graph.ancestors([*graph.escapes, *graph.compared])
        """The buffers whose address the program may look at."""
        self._observed_frees = _observed_frees(graph, self._observed) if self._observed else []

    def is_shared(self, buffer: Value) -> bool:
        """Whether other threads may use the buffer, so that this function's ops are not its whole history."""
        return not is_in_default_space(buffer) and any(self._barriers(buffer))

    def above_free(self, buffer: Value, free: Operation, position: int) -> Fence | None:
        """The last fence before a position, for a free or the guard around it."""
        graph, node = self._graph, self._graph.node(buffer)
        candidates: list[tuple[FenceKind, list[int]]] = []
        if graph.barriers or not is_in_default_space(buffer):
            maker = node.defining_op if node in graph.fresh and is_in_default_space(node) else None
            if not (maker and graph.order.in_one_trace(maker, free)):
                candidates += [(FenceKind.BARRIER, positions) for positions in self._barriers(buffer)]
        # A free names its memory, so unknown code gets the benefit of the doubt that it gets for buffers.
        switches = [graph.device_switches, graph.possible_device_switches if self._conservative else []]
        if any(switches) and any(op.implements(CurrentDevice) for op in free.walk()):
            candidates += [(FenceKind.DEVICE_SWITCH, positions) for positions in switches]
        found = [
            Fence(positions[n - 1], kind) for kind, positions in candidates if (n := bisect_left(positions, position))
        ]
        return max(found, key=lambda fence: fence.position, default=None)

    def in_way_of_allocation(self, allocation: Operation, target: int, is_delayed: bool = True) -> Operation | None:
        """The first fence between an allocation and the position at which its memory would come to be allocated.

        Unless it `is_delayed`, the buffer only lives longer, and so meets more others than before.
        """
        graph, buffer = self._graph, allocation.results[0]
        candidates = [] if is_in_default_space(buffer) else self._barriers(buffer)
        if allocation.implements(CurrentDevice):
            candidates += [graph.device_switches, graph.possible_device_switches]
        if is_delayed and buffer in self._observed:
            candidates.append(self._observed_frees)
        start = graph.order.positions[allocation]
        after, before = min(start, target - 1), max(start, target)
        found = [positions[n] for positions in candidates if (n := bisect_right(positions, after)) < len(positions)]
        return graph.order.ops[min(found)] if found and min(found) < before else None

    def may_take_place_of(self, allocation: Operation, buffer: Value) -> bool:
        """Whether the memory of another buffer can serve for an allocation."""
        return self.in_way_of_allocation(allocation, max(0, self._graph.order.defined_at(buffer))) is None

    def is_observed(self, buffer: Value) -> bool:
        return buffer in self._observed

    def is_unfenced(self, allocation: Operation) -> bool:
        """Then it, and its free, may stand anywhere."""
        buffer = allocation.results[0]
        return is_in_default_space(buffer) and not allocation.implements(CurrentDevice) and buffer not in self._observed

    def _barriers(self, buffer: Value) -> list[list[int]]:
        """In workgroup memory, any op that we cannot see into may be a barrier of its dialect's own."""
        space = str(buffer.type.memory_space) if isinstance(buffer.type, MemRefType) else ""
        is_workgroup = "workgroup" in space.lower() or space.startswith("3 ")
        return [self._graph.barriers, self._graph.unseen] if is_workgroup else [self._graph.barriers]


def _observed_frees(graph: AliasGraph, observed: Collection[Node]) -> list[int]:
    """Where an address that the program may look at can become available again."""
    components = set(map(graph.component, observed))
    frees = {graph.order.positions[op] for node, op in graph.freed if graph.component(node) in components}
    calls = [position for position in graph.allocating if not graph.order.ops[position].implements(Allocation)]
    return sorted(frees.union(calls))
