"""The dominator trees of all regions as one, in which an entry block hangs under the block around it.

Model: the blocks are numbered in preorder, so "dominates" is a range of numbers.
Invariant: each path to a block enters all those above it in the tree first.
Not tried: the order of the ops within a block, and unreachable blocks.
"""

from __future__ import annotations

from ir_opt.analysis.flow.graphs import nodes_on_cycles
from ir_opt.ir.blocks import Block
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.operation import Operation


class BlockTree:
    def __init__(self, function: Operation) -> None:
        self.parent: dict[Block, Block] = {}
        self.numbers: dict[Block, int] = {}
        """In preorder, so the blocks that one dominates follow it without a gap."""
        self.cyclic: set[Block] = set()
        """The blocks that branches can lead back to."""
        dominated: dict[Block, list[Block]] = {}
        pending = _entry_blocks(function)
        while pending:
            block = pending.pop()
            self.numbers[block] = len(self.numbers)
            if block.successors and block not in dominated:
                dominated |= DominatorTree(block.region).children
                self.cyclic |= nodes_on_cycles([block], lambda each: each.successors)
            children = dominated.get(block, []) + [entry for op in block if op.regions for entry in _entry_blocks(op)]
            self.parent.update(dict.fromkeys(children, block))
            pending += children
        self._last = dict(self.numbers)
        for block in reversed(self.parent):
            self._last[self.parent[block]] = max(self._last[self.parent[block]], self._last[block])

    def dominates(self, block: Block, first: int, last: int) -> bool:
        """Whether it dominates all the blocks with these numbers."""
        return self.numbers[block] <= first and last <= self._last[block]

    def repeats_without(self, block: Block, other: Block) -> bool:
        """Whether `block` can run twice with no run of another block of its region in between."""
        pending = [block] if block in self.cyclic else []
        seen = {other}
        while pending:
            for successor in pending.pop().successors:
                if successor is block:
                    return True
                if successor not in seen and successor in self.cyclic:
                    seen.add(successor)
                    pending.append(successor)
        return False


def _entry_blocks(op: Operation) -> list[Block]:
    return [region.blocks[0] for region in op.regions if region.blocks]
