"""How far the aliases of each allocation reach, and what may become of it: the facts that placement needs.

Model: the dominator trees of all regions as one tree, numbered so that "dominates" is a range of numbers. Each fact
is spread once over the alias graph, from the aliases back to the allocations.
Invariant: a block that a buffer `stays_under` dominates every alias of it, every use of one, and every wait for one.
Not tried: where in a block a buffer is used.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from ir_opt.analysis.alias.graph import AliasGraph, Node
from ir_opt.analysis.flow.block_tree import BlockTree
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.lifetime.frees import freed_by, frees_memory
from ir_opt.ir.blocks import Block
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Extents:
    def __init__(self, graph: AliasGraph) -> None:
        self.graph = graph
        self.tree = BlockTree(graph.order.function)
        numbers = self.tree.numbers
        mentions = [(node, numbers[block]) for node, block in self._mentions() if block in numbers]
        mentions.sort(key=lambda mention: mention[1])
        self._first = spread(mentions, graph.sources)
        self._last = spread(reversed(mentions), graph.sources)

    def _mentions(self) -> Iterator[tuple[Node, Block | None]]:
        graph = self.graph
        for node in graph.descendants(graph.fresh):
            if isinstance(node, Operation):
                yield node, node.block
            elif isinstance(node, Value):
                block = node.block
                # What becomes an argument of an entry block has passed through the op around it.
                is_parameter = block is not None and block is node.owner and block is block.region.blocks[0]
                yield node, block.owner.block if block and is_parameter else block
                yield from ((node, user.block) for user in graph.users(node))
        yield from ((node, wait.block) for node, wait in graph.waits)

    def is_tracked(self, buffer: Value) -> bool:
        """False in unreachable code, and for an op that is not declared to allocate."""
        return buffer in self.graph.fresh

    def stays_under(self, buffer: Value, block: Block) -> bool:
        """Whether the block dominates every alias of the buffer, and every use of one."""
        return self.tree.dominates(block, self._first[buffer], self._last[buffer])

    def escapes(self, buffer: Value) -> bool:
        return buffer in self.graph.escaping

    def is_returned(self, buffer: Value) -> bool:
        return buffer in self._returned

    def may_be_freed(self, buffer: Value) -> bool:
        return buffer in self.paired_frees or buffer in self.freed_otherwise

    @cached_property
    def _returned(self) -> Collection[Node]:
        return self.graph.ancestors(self.graph.returned)

    @cached_property
    def paired_frees(self) -> Mapping[Node, Operation]:
        """For a buffer, a free that always runs once for each allocation: a plain one in the same block."""
        return {
            node: op
            for node, op in self.graph.freed
            if isinstance(node, Value) and node.block is op.block and not op.results
            if freed_by(op) == op.operands == [node]
        }

    @cached_property
    def freed_otherwise(self) -> Collection[Node]:
        """The buffers that some other free may be for, even one in unreachable code."""
        graph, order = self.graph, self.graph.order
        freed = [n for n, op in graph.freed if n not in graph.fresh or self.paired_frees.get(n) is not op]
        dead = [op for op in order.function.walk() if op not in order.positions and op is not order.function]
        if any(map(frees_memory, dead)):
            freed += [graph.node(value) for op in dead for value in op.operands]
        return graph.ancestors(freed)
