"""The positions at which each buffer may still be needed. Unlike the report's estimates, these are safe to pack by.

Model: a value is live from its definition to its last use, and on to the end of each loop that holds that use but not
the definition. A buffer is live wherever a value that it may become is. Frees count as uses.
Invariant: if an op runs while a buffer that does not escape is still needed, its position is in the buffer's spans.
A path on which a value is live never passes its definition, so it goes back only round loops that start after that.
Not tried: which path is taken. What one branch needs is live in those before it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ir_opt.analysis.alias.graph import AliasGraph, Node
from ir_opt.analysis.flow.block_tree import BlockTree
from ir_opt.analysis.flow.edges import ValueEdges
from ir_opt.analysis.flow.graphs import reverse_postorder
from ir_opt.ir.blocks import Block
from ir_opt.ir.interfaces import RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

_MOST_SPANS = 8


class Span(NamedTuple):
    first: int
    last: int


def union(spans: Iterable[Span]) -> list[Span]:
    """In order, and apart."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.first <= joined[-1].last + 1:
            joined[-1] = Span(joined[-1].first, max(joined[-1].last, span.last))
        elif span.first <= span.last:
            joined.append(span)
    return joined


class Intervals:
    def __init__(self, graph: AliasGraph, edges: ValueEdges, tree: BlockTree) -> None:
        self._graph, self._order, self._edges, self._tree = graph, graph.order, edges, tree
        self._waits: defaultdict[Node, list[Operation]] = defaultdict(list)
        for node, wait in graph.waits:
            self._waits[node].append(wait)
        self._loops = sorted(self._find_loops())
        self._loop_starts = [loop.first for loop in self._loops]
        self._enclosing = self._nest_loops()
        self._own: dict[Node, Span] = {}

    def spans(self, buffers: Sequence[Value]) -> dict[Value, list[Span]]:
        """Of each buffer, from its allocation on."""
        found, births = self._spans_of_aliases(buffers), map(self._order.defined_at, buffers)
        return {each: union([Span(birth, birth), *found[each]]) for each, birth in zip(buffers, births, strict=True)}

    def carried(self, buffers: Sequence[Value]) -> list[Value]:
        """Those of which an earlier instance may be live when they are allocated again."""
        repeated = [b for b in buffers if b in self._graph.targets and b.defining_op and self.repeats(b.defining_op)]
        found, birth = self._spans_of_aliases(repeated), self._order.defined_at
        return [each for each in repeated if any(first <= birth(each) <= last for first, last in found[each])]

    def _spans_of_aliases(self, buffers: Sequence[Value]) -> dict[Node, list[Span]]:
        graph, found = self._graph, dict[Node, list[Span]]()
        stale = dict.fromkeys(reverse_postorder(list[Node](buffers), lambda node: graph.targets.get(node, ())))
        reached = set(stale)
        while stale:
            node, _ = stale.popitem()
            inherited = (span for each in (node, *graph.targets.get(node, ())) for span in found.get(each, ()))
            spans = union([self._own_span(node), *inherited])
            if len(spans) > _MOST_SPANS:  # Closing the far gaps keeps a long chain of aliases linear.
                spans[_MOST_SPANS - 1 :] = [Span(spans[_MOST_SPANS - 1].first, spans[-1].last)]
            if spans != found.get(node):
                found[node] = spans
                stale.update((source, None) for source in graph.sources.get(node, ()) if source in reached)
        return found

    def repeats(self, op: Operation) -> bool:
        """Whether it may run twice in one call."""
        return any(block in self._tree.cyclic for each in op.ancestors() if (block := each.block)) or any(
            _may_repeat_regions(each) for each in op.ancestors() if each is not op and each in self._order.positions
        )

    def holders(self, buffers: Sequence[Value]) -> dict[Value, list[Node]]:
        """For each buffer, the nodes that may hold one of the buffers when it is allocated, and are still needed."""
        ordered = sorted(buffers, key=self._order.defined_at)
        births = list(map(self._order.defined_at, ordered))
        found: dict[Value, list[Node]] = {buffer: [] for buffer in buffers}
        for node in self._graph.descendants(buffers):
            first, last = self._own_span(node)
            for buffer in ordered[bisect_left(births, first) : bisect_right(births, last)]:
                if not isinstance(node, Value) or self._is_visible(node, buffer.block):
                    found[buffer].append(node)
        return found

    def outlasting_their_turn(self) -> list[Node]:
        """These may be set anew before the work on them is waited for, so any number of their buffers may be in use."""
        return [node for node, wait in self._graph.waits if not (isinstance(node, Value) and self._lasts(node, wait))]

    def _lasts(self, value: Value, wait: Operation) -> bool:
        """The work starts within the wait's trace. A loop of blocks in there may dominate the wait, yet repeat."""
        order, trace = self._order, self._order.trace(wait.block)
        is_set_once = order.defined_at(value) < order.starts[trace[0]] or value.block in trace
        return is_set_once and self._is_visible(value, wait.block)

    def _is_visible(self, value: Value, block: Block | None) -> bool:
        numbers = self._tree.numbers
        if value.block is None or value.block not in numbers or block is None:
            return True
        return self._tree.dominates(value.block, numbers[block], numbers[block])

    def _own_span(self, node: Node) -> Span:
        if node not in self._own:
            self._own[node] = self._find_span(node)
        return self._own[node]

    def _find_span(self, node: Node) -> Span:
        order = self._order
        if isinstance(node, Operation):
            return Span(order.positions[node], self._end_of(node))
        assert isinstance(node, Value)
        maker = node.defining_op
        first = order.ends[maker] if maker in self._edges.exact_ops and maker else order.defined_at(node) + 1
        users = (op for op in (*self._graph.users(node), *self._waits.get(node, ())) if op in order.positions)
        last = max(map(self._end_of, users), default=-1)
        # A loop that starts with a block sets that block's arguments anew.
        earliest_loop = first + (node.owner is node.block)
        while (further := self._end_of_loops(earliest_loop, last)) > last:
            last = further
        return Span(first, last)

    def _end_of(self, user: Operation) -> int:
        """An op holds its operands while its regions run, unless it only hands them on."""
        position = self._order.positions[user]
        return position if user in self._edges.exact_ops else self._order.ends.get(user, position + 1) - 1

    def _end_of_loops(self, earliest: int, position: int) -> int:
        """Of those that start from `earliest` on, and no later than a position."""
        number, end = bisect_right(self._loop_starts, position) - 1, position
        while number >= 0 and self._loops[number].first >= earliest:
            end, number = max(end, self._loops[number].last), self._enclosing[number]
        return end

    def _find_loops(self) -> Iterable[Span]:
        order = self._order
        for op, end in order.ends.items():
            if op is not order.function and _may_repeat_regions(op):
                yield Span(order.positions[op] + 1, end - 1)
        for jump in self._edges.jumps:
            yield from (
                Span(order.starts[block], order.ends.get(jump, order.positions[jump] + 1) - 1)
                for block in jump.successors
                if order.starts[block] <= order.positions[jump]
            )

    def _nest_loops(self) -> list[int]:
        """For each loop, the last one before it that ends later, or -1."""
        enclosing: list[int] = []
        for number, loop in enumerate(self._loops):
            outer = number - 1
            while outer >= 0 and self._loops[outer].last <= loop.last:
                outer = enclosing[outer]
            enclosing.append(outer)
        return enclosing


def _may_repeat_regions(op: Operation) -> bool:
    flow = op.interface(RegionFlow)
    return flow is None or flow.repetition is not Repetition.ONE_REGION
