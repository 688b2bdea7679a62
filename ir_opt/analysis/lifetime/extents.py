"""What decides where an allocation may stand: how far its aliases reach, and what may become of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from ir_opt.analysis.alias.graph import AliasGraph, Node, spread
from ir_opt.analysis.flow.block_order import reverse_postorder
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.interfaces import Allocation, Asynchronous, Effects, RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


def allocations(function: Operation, wanted: Callable[[Operation, Allocation], bool]) -> list[Operation]:
    return [op for op in function.walk() if (kind := op.interface(Allocation)) and op.results and wanted(op, kind)]


def repetition(op: Operation) -> Repetition | None:
    """How its regions run; None unless they are known to run in the op's own time and scope."""
    flow = op.interface(RegionFlow)
    if flow is None or op.interface(Asynchronous) is not None or op.has_trait(Trait.ISOLATED):
        return None
    return flow.repetition


def frees_memory(op: Operation) -> bool:
    effects = op.interface(Effects)
    return effects is not None and bool(effects.frees)


class BlockTree:
    """The dominator trees of all regions as one, in which an entry block hangs under the block around it.

    Unreachable blocks are not in it.
    """

    def __init__(self, function: Operation) -> None:
        self.parent: dict[Block, Block] = {}
        self.numbers: dict[Block, int] = {}
        """In preorder, so the blocks that one dominates follow it without a gap."""
        self.cyclic: set[Block] = set()
        """The blocks that branches can lead back to."""
        self._predecessors: dict[Block, list[Block]] = {}
        dominated: dict[Block, list[Block]] = {}
        pending = _entry_blocks(function)
        while pending:
            block = pending.pop()
            self.numbers[block] = len(self.numbers)
            if block.successors and block not in dominated:
                dominated |= DominatorTree(block.region).children
                self._add_cycles(block.region)
            children = dominated.get(block, []) + [entry for op in block if op.regions for entry in _entry_blocks(op)]
            self.parent.update(dict.fromkeys(children, block))
            pending += children
        self._last = dict(self.numbers)
        for block in reversed(self.parent):
            self._last[self.parent[block]] = max(self._last[self.parent[block]], self._last[block])

    def _add_cycles(self, region: Region) -> None:
        """By Kosaraju's algorithm."""
        blocks = reverse_postorder(region)
        reached = set(blocks)
        edges = {block: [p for p in found if p in reached] for block, found in region.predecessors().items()}
        self._predecessors |= edges
        component = spread(((block, block) for block in blocks), edges)  # type: ignore[arg-type]
        self.cyclic.update(b for b in blocks if any(component[p] is component[b] for p in edges[b]))

    def dominates(self, block: Block, first: int, last: int) -> bool:
        """Whether it dominates all the blocks with these numbers."""
        return self.numbers[block] <= first and last <= self._last[block]

    def repeats_without(self, block: Block, dominator: Block) -> bool:
        """Whether `block` can run twice with no run of its dominator in between."""
        pending = [block] if block in self.cyclic else []
        seen = {dominator}
        while pending:
            for predecessor in self._predecessors[pending.pop()]:
                if predecessor is block:
                    return True
                if predecessor not in seen:
                    seen.add(predecessor)
                    pending.append(predecessor)
        return False


def _entry_blocks(op: Operation) -> list[Block]:
    return [region.blocks[0] for region in op.regions if region.blocks]


class Buffers:
    """Each fact is spread once over the alias graph, from the aliases back to the allocations."""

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
        for node in self._aliases:
            if isinstance(node, Operation):
                yield node, node.block
            elif isinstance(node, Value):
                block = node.block
                # What becomes an argument of an entry block has passed through the op around it.
                is_parameter = block is not None and block is node.owner and block is block.region.blocks[0]
                yield node, block.owner.block if block and is_parameter else block
                yield from ((node, user.block) for user in graph.users(node))
        yield from ((node, wait.block) for node, wait in graph.waits)

    @cached_property
    def _aliases(self) -> Iterable[Node]:
        return self.graph.descendants(self.graph.fresh)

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
        return self._origins(self.graph.node(value) for op in self.graph.returns for value in op.operands)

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
        graph = self.graph
        freed = [n for n, op in graph.freed if n not in graph.fresh or self.paired_frees.get(n) is not op]
        return self._origins([*freed, *self._used_near_dead_frees()])

    def _used_near_dead_frees(self) -> Sequence[Node]:
        order = self.graph.order
        dead = [op for op in order.function.walk() if op not in order.positions and op is not order.function]
        is_any_freed = any(map(frees_memory, dead))
        return [self.graph.node(value) for op in dead for value in op.operands] if is_any_freed else []

    def _origins(self, nodes: Iterable[Node]) -> Collection[Node]:
        return set(self.graph.ancestors(nodes))
