"""Numbers a function's ops so that "between these two points" is a range of numbers.

Model: blocks that always run equally often form a *trace*, which acts as one long block. The diamonds and
loops between two of its blocks are to it what ops with regions are to a block.
Invariant: an op comes before the ops in it and all that it dominates, a block after all that lead to it
except round a loop, and whatever can run between two ops of one trace has its position between theirs.
Not tried: between ops of different traces, the order says nothing of which runs first.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import count

from ir_opt.analysis.flow.control_equivalence import next_equivalent_blocks
from ir_opt.analysis.flow.graphs import reverse_postorder
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

Trace = Sequence[Block]


class ProgramOrder:
    """Unreachable blocks are left out."""

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.ops: list[Operation] = []
        self.starts: dict[Block, int] = {}
        self.ends: dict[Operation, int] = {}
        """For an op with regions, the position after the last op in it."""
        self.has_unreachable_blocks = False
        self._traces: dict[Block, Trace] = {}
        self._blocks: dict[Region, list[Block]] = {}
        self._add_regions(function)
        self.positions = dict(zip(self.ops, count()))

    def _add_regions(self, owner: Operation) -> None:
        ops = self.ops
        for region in owner.regions:
            for block in region.blocks if len(region.blocks) < 2 else self._add_traces(region):
                self.starts[block] = len(ops)
                op = block.first
                while op is not None:
                    ops.append(op)
                    if op.regions:
                        self._add_regions(op)
                    op = op.next
        self.ends[owner] = len(ops)

    def _add_traces(self, region: Region) -> list[Block]:
        """Returns the blocks, as close to the order of the text as the invariant allows."""
        following = next_equivalent_blocks(region)
        number = {block: n for n, block in enumerate(region.blocks)}

        def successors(block: Block) -> list[Block]:
            # Coming last, the trace's next block is placed after all that is on the way to it.
            in_text_order = sorted(block.successors, key=number.__getitem__)
            return [*in_text_order, following[block]] if block in following else in_text_order

        blocks = self._blocks[region] = reverse_postorder(region.blocks[:1], successors)
        traces: dict[Block, list[Block]] = {}
        for block in blocks:
            traces.setdefault(block, []).append(block)
            if block in following:
                traces[following[block]] = traces[block]
        self._traces.update(traces)
        self.has_unreachable_blocks |= len(blocks) < len(region.blocks)
        return blocks

    def blocks(self, region: Region) -> Sequence[Block]:
        return self._blocks.get(region, region.blocks)

    def blocks_with_buffers(self) -> list[Block]:
        """Those in which some op gives a memref."""
        giving = (op for op in self.ops if op.results and isinstance(op.results[0].type, MemRefType))
        return list(dict.fromkeys(op.block for op in giving if op.block))

    def trace(self, block: Block | None) -> Trace:
        assert block
        return self._traces.get(block) or (block,)

    def in_one_trace(self, a: Operation, b: Operation) -> bool:
        return self.trace(a.block)[0] is self.trace(b.block)[0]

    def defined_at(self, value: Value) -> int:
        """The position that a use must come after. Negative for a value from outside the function."""
        if isinstance(value.owner, Block):
            return self.starts.get(value.owner, -1) - 1
        return self.positions.get(value.owner, -2)

    def point_after(self, position: int, trace: Trace) -> Operation | Block:
        """The first point of the trace that follows a position: after an op, or at a block's start."""
        index = bisect_right(trace, position, key=self.starts.__getitem__)
        op = self.ops[position].ancestor_in(trace[index - 1]) if index else None
        return op if op and op.next else start_of(trace[index])

    def position_after(self, point: Operation | Block) -> int:
        """That of the first op that runs after a point."""
        if isinstance(point, Block):
            return self.starts[point]
        return self.ends.get(point) or self.positions[point] + 1


def ops_in(op: Operation) -> list[Operation]:
    """Itself and all in it, outer ones first. It is quicker than `walk`, which must allow for changes on the way."""
    ops = [op]
    for each in ops:
        for region in each.regions:
            for block in region.blocks:
                ops += block.operations
    return ops


def start_of(block: Block) -> Operation | Block:
    """The first point of a block at which an op may be put."""
    return block.first if block.first and block.first.has_trait(Trait.LEADS_BLOCK) else block


def any_between(positions: Sequence[int], after: int, before: int) -> bool:
    """Whether one of some sorted positions lies strictly between two others."""
    return bisect_right(positions, after) < bisect_left(positions, before)


def insertion_point(point: Operation | Block) -> InsertionPoint:
    """After an op, or at the first place of a block that can take one."""
    point = start_of(point) if isinstance(point, Block) else point
    return InsertionPoint.at_block_begin(point) if isinstance(point, Block) else InsertionPoint.after(point)
