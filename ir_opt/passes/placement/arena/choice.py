"""Decides which buffers of a function go into its arena, and why each other one stays on the heap.

A free, or a result, is either for the arena or for the heap, never for one or the other at run time. So a buffer that
stays keeps with it all that may reach a free or a result that it may reach.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.arena.addresses import displaced
from ir_opt.analysis.arena.packings import is_arena
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.ownership import FaultKind, Ownership, Ownerships
from ir_opt.analysis.lifetime.results import Results, is_new
from ir_opt.ir.data_layout import buffer_bytes
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import ConditionalFree
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.frees.families import Obstacle
from ir_opt.passes.placement.arena.needs import Need, maker_of, needs
from ir_opt.passes.placement.rules import gives_affine_operands
from ir_opt.rewrite.maker import can_copy

_RETURNS_OTHERS = FaultKind.RETURNS_BORROWED, FaultKind.RETURNS_UNKNOWN, FaultKind.RETURNS_STACK


class _Direction(Enum):
    DOWN = auto()
    """From a buffer to what it may become."""
    UP = auto()


class Choice:
    def __init__(self, analyses: FunctionAnalyses, ownerships: Ownerships, keeps_arenas: bool) -> None:
        """With `keeps_arenas`, the arenas of an earlier run stay as they are unless there is more to place."""
        self._analyses, self._ownerships = analyses, ownerships
        self._graph = graph = analyses.aliases
        self._results = Results(analyses)
        verdicts = needs(analyses).items()
        self.placed = {buffer: verdict for buffer, verdict in verdicts if isinstance(verdict, Need)}
        self.left = {buffer: verdict for buffer, verdict in verdicts if isinstance(verdict, Obstacle)}
        self._leave(spread(self._obstacles(), graph.sources))
        self._leave(self._mixed_with_the_heap())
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

    def _leave(self, obstacles: Mapping[Node, Obstacle]) -> None:
        for node, obstacle in obstacles.items():
            if isinstance(node, Value) and node in self.placed:
                del self.placed[node]
                self.left[node] = obstacle

    def _obstacles(self) -> Iterator[tuple[Node, Obstacle]]:
        """Each holds for all that the node may be."""
        graph = self._graph
        reached = graph.descendants(self.placed)
        for op in graph.returns:
            for number, root in enumerate(map(graph.node, op.operands)):
                if root in reached and not (op.has_trait(Trait.RETURN) and self._may_copy_out(number)):
                    yield root, Obstacle("it is returned", op)
        for node, op in graph.freed:
            if node not in reached:
                continue
            if not (is_plain_free(op) or (op.implements(ConditionalFree) and not op.is_opaque)):
                yield node, Obstacle("an op that does more than that may free it", op)
            elif node in self._borrowed and (not self._ownership.is_complete or op in self._ownership.foreign_frees):
                yield node, Obstacle("its free may also be for a buffer from elsewhere", op)
        for node, op in graph.separated:
            yield node, Obstacle("the program promises that it is an allocation of its own", op)
        for node in self._analyses.intervals.outlasting_their_turn():
            yield node, Obstacle("work on it may outlast its scope")
        yield from self._obstacles_to_several_slots()

    def _obstacles_to_several_slots(self) -> Iterator[tuple[Node, Obstacle]]:
        graph, intervals = self._graph, self._analyses.intervals
        if not (carried := intervals.carried(list(self.placed))):
            return
        hard_to_tell = displaced(self._analyses, self.placed)
        suspects = graph.ancestors(hard_to_tell)
        for buffer in carried:
            if buffer in suspects and any(node in hard_to_tell for node in intervals.holders([buffer])[buffer]):
                yield buffer, Obstacle("an earlier turn's buffer may still be in use, and cannot be told from it")
            elif gives_affine_operands(buffer, graph):
                yield buffer, Obstacle("it needs several slots, and its size would then be no affine symbol")

    def _mixed_with_the_heap(self) -> dict[Node, Obstacle]:
        """Goes down from what is on the heap to its frees and results, up to what else those may be, and so on."""
        graph, turns = self._graph, self._turning_points()
        down, up = _Direction
        nodes = dict.fromkeys((*graph.sources, *graph.targets, *turns))
        steps: dict[tuple[_Direction, Node], list[tuple[_Direction, Node]]] = {}
        for node in nodes:
            steps[down, node] = [(down, target) for target in graph.targets.get(node, ())]
            steps[down, node] += [(up, turn) for turn in turns.get(node, ())]
            steps[up, node] = [(up, source) for source in graph.sources.get(node, ())]
            if node in self.placed:
                steps[up, node].append((down, node))
        on_heap = (n for n in nodes if n not in self.placed and (isinstance(n, Operation) or is_new(self._analyses, n)))
        reason = "it shares a free or a result with a buffer that may be on the heap"
        seeds = (((down, node), Obstacle(reason, _op_of(node))) for node in on_heap)
        return {node: obstacle for (direction, node), obstacle in spread(seeds, steps).items() if direction is up}

    def _turning_points(self) -> dict[Node, list[Node]]:
        """Each node that is freed or returned, with the nodes that the same free or result takes."""
        turns = {node: [node] for node, _ in self._graph.freed}
        for values in self._results.values.values():
            first, *others = map(self._graph.node, values)
            turns.setdefault(first, [first]).extend(others)
            for other in others:
                turns.setdefault(other, [other]).append(first)
        return turns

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
        kinds = {fault.kind for fault in self._ownership.faults}
        if not self._ownership.is_complete or FaultKind.RETURNS_FREED in kinds:
            return False  # No caller would free the copy of a freed buffer.
        return kinds.isdisjoint(_RETURNS_OTHERS) or not any(graph.node(value) in self._borrowed for value in values)

    def _shows_all_of(self, buffer: Value, result: MemRefType) -> bool:
        """In the same order. Through a part, a caller can reach the rest, which a copy would not have."""
        size = buffer_bytes(result, maker_of(buffer))
        return buffer.type == result or (result.layout is None and size == self.placed[buffer].size)

    @cached_property
    def _result_counts(self) -> Counter[Node]:
        return Counter(node for origins in self._results.origins.values() for node in origins)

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


def _op_of(node: Node) -> Operation | None:
    op = node.defining_op if isinstance(node, Value) else node
    return op if isinstance(op, Operation) else None
