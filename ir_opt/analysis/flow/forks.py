"""Finds the branch after which exactly one of a set of blocks runs, once.

Model: a *fork* is an op that runs one of its regions, or the terminator of a block that dominates all of the set.
Invariant: every path from the fork reaches one of the blocks, and none reaches one without passing the fork again.
So an op at the start of each block may be replaced by one before the fork.
Not tried: forks that lie more than a few dominators up.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache, reduce
from typing import NamedTuple

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.predicates import is_branch
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.operation import Operation

# How many dominators to climb in search of the way into a loop that has several exits.
_MAX_CLIMB = 16


class Fork(NamedTuple):
    branch: Operation
    blocks: tuple[Block, ...]
    end: int
    """All that can run on the way from the branch to the blocks has a position before this."""


class Forks:
    def __init__(self, order: ProgramOrder) -> None:
        self.order = order
        self._dominators = cache(DominatorTree)
        self._predecessors = cache(Region.predecessors)
        self._found: dict[tuple[Block, ...], Fork | None] = {}

    def leading_to(self, scope: Operation | Region, blocks: list[Block], after: int) -> list[Fork]:
        """For the entry blocks of an op, or for blocks of a region: all together, then by dominator.

        Of the blocks of a region, only those count whose dominator ends after the position `after`.
        """
        if isinstance(scope, Operation):
            is_fork = is_branch(scope) and scope is not self.order.function and len(blocks) == len(scope.regions)
            end = max(map(self.order.starts.__getitem__, blocks))
            return [Fork(scope, tuple(blocks), end)] if is_fork else []
        if len(blocks) > 1:
            ends = {block: self._dominators(scope).parent[block].last for block in blocks}
            blocks = [block for block, end in ends.items() if end and self.order.positions[end] > after]
        if len(blocks) < 2:
            return []
        siblings: defaultdict[Block, list[Block]] = defaultdict(list)
        for block in blocks:
            siblings[self._dominators(scope).parent[block]].append(block)
        subsets = [tuple(blocks), *(tuple(some) for some in siblings.values() if 1 < len(some) < len(blocks))]
        for subset in subsets:
            if subset not in self._found:  # Usually many buffers are freed at the same exits.
                self._found[subset] = self._fork(subset)
        return [fork for subset in subsets if (fork := self._found[subset])]

    def _fork(self, blocks: tuple[Block, ...]) -> Fork | None:
        """Walks back from the blocks to a dominator, and checks that no path leaves what it walked."""
        tree, predecessors = self._dominators(blocks[0].region), self._predecessors(blocks[0].region)
        top, targets = reduce(tree.common_dominator, blocks), set(blocks)
        between: set[Block] = set()
        pending = [predecessor for block in blocks for predecessor in predecessors[block]]
        for _ in range(_MAX_CLIMB):
            while pending:
                block = pending.pop()
                if block in targets:
                    return None
                if block is not top and block not in between and tree.reaches(block):
                    between.add(block)
                    pending += predecessors[block]
            if top.last and all(s in between or s in targets for block in (top, *between) for s in block.successors):
                ends = [self.order.position_after(block.last) for block in (top, *between) if block.last]
                return Fork(top.last, blocks, max(ends))
            if top not in tree.parent:
                break
            pending, top = [top], tree.parent[top]
        return None
