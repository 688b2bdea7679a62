"""Numbers a function's ops so that "between these two points" is a range of numbers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import count

from ir_opt.analysis.flow.control_equivalence import next_equivalent_blocks
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

Trace = Sequence[Block]
"""Blocks that run in turn, each exactly as often as the others. It acts as one long block, in which
the diamonds and loops between two of its blocks are like ops with regions."""


class ProgramOrder:
    """An op's position comes before those of the ops in it and of all that it dominates.

    Whatever can run between two ops of one trace has its position between theirs. Unreachable blocks
    are left out. The order describes the IR as it was when it was made.
    """

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.ops: list[Operation] = []
        self.starts: dict[Block, int] = {}
        self.ends: dict[Operation, int] = {}
        """For an op with regions, the position after the last op in it."""
        self.has_unreachable_blocks = False
        self._traces: dict[Block, Trace] = {}
        self._add_regions(function)
        self.positions = dict(zip(self.ops, count()))

    def _add_regions(self, owner: Operation) -> None:
        ops = self.ops
        for region in owner.regions:
            for block in region.blocks if len(region.blocks) < 2 else self._ordered(region):
                self.starts[block] = len(ops)
                op = block.first
                while op is not None:
                    ops.append(op)
                    if op.regions:
                        self._add_regions(op)
                    op = op.next
        self.ends[owner] = len(ops)

    def _ordered(self, region: Region) -> list[Block]:
        """Depth first, but a trace's next block waits until all on the way to it are placed."""
        following = next_equivalent_blocks(region)
        order: list[Block] = []
        pending = [region.blocks[0]]
        traces: dict[Block, list[Block]] = {region.blocks[0]: []}
        while pending:
            order.append(block := pending.pop())
            traces[block].append(block)
            if block in following:
                traces[following[block]] = traces[block]
                pending.append(following[block])
            for successor in reversed(block.successors):
                if successor not in traces:
                    traces[successor] = []
                    pending.append(successor)
        self._traces.update(traces)
        self.has_unreachable_blocks |= len(order) < len(region.blocks)
        return order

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


def start_of(block: Block) -> Operation | Block:
    """The first point of a block at which an op may be put."""
    return block.first if block.first and block.first.has_trait(Trait.LEADS_BLOCK) else block
