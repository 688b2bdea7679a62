"""Decides which buffers of a function go into its arena, and why each other one stays on the heap.

A free, or a result, is either for the arena or for the heap, never for one or the other at run time. So a buffer that
stays keeps with it all that may reach a free or a result that it may reach.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.arena.bounds import Bounds
from ir_opt.analysis.arena.packings import is_arena
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.handovers import Handovers, keeps_address
from ir_opt.analysis.lifetime.ownership import FaultKind, Ownership, Ownerships
from ir_opt.analysis.lifetime.results import Results, is_global, is_new
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.data_layout import DataLayout, buffer_bytes
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, ConditionalFree, MayShareSource, Repetition, holds
from ir_opt.ir.interfaces.scalars import Selects, TakesAddress
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse
from ir_opt.passes.frees.families import Obstacle
from ir_opt.passes.placement.rules import gives_affine_operands, repetition
from ir_opt.rewrite.maker import HEAP, can_copy

# A buffer that asks for no alignment gets this from malloc, and code may rely on it.
_HEAP_ALIGNMENT = 16
_LARGEST = 2**48
_RETURNS_OTHERS = FaultKind.RETURNS_BORROWED, FaultKind.RETURNS_UNKNOWN, FaultKind.RETURNS_STACK


class Need(NamedTuple):
    size: int
    alignment: int


class Choice:
    def __init__(self, analyses: FunctionAnalyses, ownerships: Ownerships, keeps_arenas: bool) -> None:
        """With `keeps_arenas`, the arenas of an earlier run stay as they are unless there is more to place."""
        self._analyses, self._ownerships = analyses, ownerships
        self._graph = graph = analyses.aliases
        self._bounds = Bounds(analyses.function, analyses.edges)
        self.placed: dict[Value, Need] = {}
        self.left: dict[Value, Obstacle] = {}
        for op in dict.fromkeys(map(graph.order.ops.__getitem__, graph.allocating)):
            if (kind := op.interface(Allocation)) and not kind.on_stack and op.results and op.results[0] in graph.fresh:
                verdict = self._judge(op, kind)
                if isinstance(verdict, Need):
                    self.placed[op.results[0]] = verdict
                else:
                    self.left[op.results[0]] = verdict
        self._results = Results(analyses)
        self._leave_with_others()
        if keeps_arenas and all(map(is_arena, self.placed)):
            self.placed = {}
        reached = graph.descendants(self.placed)
        self.frees: dict[Operation, set[Value]] = {}
        """Each op that frees what is placed, with the operands for which it does."""
        for op in dict.fromkeys(op for node, op in graph.freed if node in reached):
            self.frees[op] = {value for value in op.operands if graph.node(value) in reached}
        self.copied_out = {
            number: [node for node in origins if isinstance(node, Value) and node in self.placed]
            for number, origins in self._results.origins.items()
            if not self.placed.keys().isdisjoint(origins)
        }
        """The results that are made in the arena, each with the buffers that it may be."""

    # One buffer alone

    def _judge(self, op: Operation, kind: Allocation) -> Need | Obstacle:
        buffer, analyses = op.results[0], self._analyses
        type, is_clone = buffer.type, op.implements(MayShareSource)
        if kind.free != HEAP.free or op.is_opaque or len(op.results) > 1 or not isinstance(type, MemRefType):
            return Obstacle("it does not come from the heap's own allocator")
        if not (is_clone or (kind.stack and holds(kind.uninitialized, op))):
            return Obstacle("the op that allocates it does more than that")
        if escape := self._graph.escaping.get(buffer):
            return Obstacle("it escapes", escape.op)
        if around := concurrent_op_around(op, analyses.function):
            return Obstacle("it is allocated in a region that may run beside other work", around)
        if analyses.fences.is_shared(buffer):
            return Obstacle("other threads may use it")
        if type.shape is None or (type.layout is not None and not (is_clone and can_copy(type))):
            return Obstacle("a view cannot have its layout")
        if (shape := self._bounds.largest_shape(buffer)) is None:
            return Obstacle("its size has no bound")
        if (size := buffer_bytes(dense(type), op, shape)) is None or size > _LARGEST:
            return Obstacle("the size of its elements is not known" if size is None else "it is too large")
        asked = op.attributes.get("alignment")
        natural = DataLayout.at(op).element_alignment(type.element_type)
        # An empty buffer takes a byte, so that its address is its own.
        return Need(max(size, 1), max(_HEAP_ALIGNMENT, natural, asked.value if isinstance(asked, IntegerAttr) else 1))

    # Buffers that meet

    def _leave_with_others(self) -> None:
        graph = self._graph
        for node, obstacle in spread(self._obstacles(), graph.sources).items():
            if isinstance(node, Value) and node in self.placed:
                del self.placed[node]
                self.left[node] = obstacle
        # Down from what is on the heap to its frees and results, up from those to what else they may be, and so on.
        ends = {node: [node] for node, _ in graph.freed}
        for values in self._results.values.values():
            first, *others = map(graph.node, values)
            ends.setdefault(first, [first]).extend(others)
            for other in others:
                ends.setdefault(other, [other]).append(first)
        ways: dict[tuple[bool, Node], list[tuple[bool, Node]]] = {}
        nodes = dict.fromkeys((*graph.sources, *graph.targets, *ends))
        for node in nodes:
            ways[True, node] = [(True, each) for each in graph.targets.get(node, ())]
            ways[True, node] += [(False, each) for each in ends.get(node, ())]
            ways[False, node] = [(False, each) for each in graph.sources.get(node, ())]
            ways[False, node] += [(True, node)] * (node in self.placed)
        on_heap = (n for n in nodes if n not in self.placed and (isinstance(n, Operation) or is_new(self._analyses, n)))
        for (_, node), cause in spread((((True, node), node) for node in on_heap), ways).items():
            if isinstance(node, Value) and node in self.placed:
                del self.placed[node]
                maker = cause.defining_op if isinstance(cause, Value) else cause
                reason = "it shares a free or a result with a buffer that may be on the heap"
                self.left[node] = Obstacle(reason, maker if isinstance(maker, Operation) else None)

    def _obstacles(self) -> Iterator[tuple[Node, Obstacle]]:
        """Each holds for all that the node may be."""
        graph, intervals = self._graph, self._analyses.intervals
        for op in graph.returns:
            for number, value in enumerate(op.operands):
                if graph.node(value) in self._reached and not (
                    op.has_trait(Trait.RETURN) and self._may_copy_out(number)
                ):
                    yield graph.node(value), Obstacle("it is returned", op)
        for node, op in graph.freed:
            if node not in self._reached:
                continue
            if not (is_plain_free(op) or (op.implements(ConditionalFree) and not op.is_opaque)):
                yield node, Obstacle("an op that does more than that may free it", op)
            elif node in self._borrowed and (not self._ownership.is_complete or op in self._ownership.foreign_frees):
                yield node, Obstacle("its free may also be for a buffer from elsewhere", op)
        for node, op in graph.separated:
            yield node, Obstacle("the program promises that it is an allocation of its own", op)
        for node in intervals.outlasting_their_turn():
            yield node, Obstacle("work on it may outlast its scope")
        carried = intervals.carried(list(self.placed))
        hard_to_tell = displaced(self._analyses, self.placed) if carried else ()
        suspects = graph.ancestors(hard_to_tell)
        for buffer in carried:
            holders = intervals.live_at(maker_of(buffer), graph.descendants([buffer])) if buffer in suspects else []
            if any(node in hard_to_tell for node in holders):
                yield buffer, Obstacle("an earlier turn's buffer may still be in use, and cannot be told from it")
            elif gives_affine_operands(buffer, graph):
                yield buffer, Obstacle("it needs several slots, and its size would then be no affine symbol")

    def _may_copy_out(self, number: int) -> bool:
        """A result that a loop allocates again and again is better allocated once, if no caller can tell."""
        values, graph = self._results.values.get(number), self._graph
        type = values[0].type if values else None
        if not (values and isinstance(type, MemRefType) and type.element_count is not None and can_copy(type)):
            return False
        buffers = [node for node in self._results.origins[number] if isinstance(node, Value) and node in self.placed]
        if not any(self._analyses.intervals.repeats(maker_of(each)) for each in buffers):
            return False
        if any(self._result_counts[buffer] > 1 or not self._shows_all_of(buffer, type) for buffer in buffers):
            return False
        if any(fault.kind is FaultKind.RETURNS_FREED for fault in self._ownership.faults):
            return False  # No caller would free the copy.
        if not any(graph.node(value) in self._borrowed for value in values):
            return True
        is_lent = any(fault.kind in _RETURNS_OTHERS for fault in self._ownership.faults)
        return self._ownership.is_complete and not is_lent

    def _shows_all_of(self, buffer: Value, result: MemRefType) -> bool:
        """In the same order. Through a part, a caller can reach the rest, which a copy would not have."""
        size = buffer_bytes(result, maker_of(buffer))
        return buffer.type == result or (result.layout is None and size == self.placed[buffer].size)

    @cached_property
    def _result_counts(self) -> Counter[Node]:
        return Counter(node for origins in self._results.origins.values() for node in origins)

    @cached_property
    def _reached(self) -> Collection[Node]:
        return self._graph.descendants(self.placed)

    @cached_property
    def _borrowed(self) -> Collection[Node]:
        """The nodes that may be an argument, a global or a stack buffer."""
        graph = self._graph
        returned = (graph.node(value) for values in self._results.values.values() for value in values)
        firsts = (node for node in (*graph.targets, *returned) if not graph.sources.get(node))
        return graph.descendants([OUTSIDE, *(node for node in firsts if not is_new(self._analyses, node))])

    @cached_property
    def _ownership(self) -> Ownership:
        return self._ownerships.of(self._analyses.function)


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
    return isinstance(node, Value) and is_global(node) and not maker_of(node).implements(SymbolUse)


def concurrent_op_around(op: Operation, function: Operation) -> Operation | None:
    """The innermost one whose regions are not known to run one after another, in the function's own time."""
    while (parent := op.parent) and parent is not function:
        if repetition(parent) in (None, Repetition.PARALLEL):
            return parent
        op = parent
    return None


def dense(type: MemRefType) -> MemRefType:
    return MemRefType(type.shape, type.element_type, None, type.memory_space)


def maker_of(buffer: Value) -> Operation:
    assert buffer.defining_op
    return buffer.defining_op
