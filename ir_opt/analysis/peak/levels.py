"""How the live bytes change along one block: what a pass needs to know of the peak, cheaply and as the IR is now.

Model: an op allocates, runs, then frees. Levels are relative, since what is alive around the block is the same for all
its ops. Bytes include the padding for alignment.
Invariant: a `Change` that `is_exact` is what the op does on every run. Rewrites rely on those alone to show that no
peak rises; the `estimated_levels` only choose among safe rewrites.
Not tried: what a callee holds, and the true size of a dynamic buffer. `profile.py` follows both.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ir_opt.analysis.access.polynomials import Size, estimate, product, symbol
from ir_opt.analysis.access.windows import root_of, shape_of
from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.predicates import is_in_default_space, padding_of
from ir_opt.ir.blocks import Block
from ir_opt.ir.data_layout import buffer_bytes
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.revision import memo
from ir_opt.ir.types import MemRefType, Type
from ir_opt.ir.values import Value


class Change(NamedTuple):
    allocated: Size = 0
    freed: Size = 0
    """If it is not exact, the most that the op may free of what was there before, padding aside."""
    is_exact: bool = True
    may_hold_more: bool = False
    """While it runs, or afterwards."""


_NOTHING = Change()
_changes = memo(dict[Operation, Change]())


class Levels:
    """Only the default memory space counts. A buffer in another one makes a change inexact."""

    def __init__(self, function: Operation) -> None:
        self._function = function
        self._bytes: dict[Type, int | None] = {}
        self._quiet: set[Operation] = set()

    def bytes_of(self, root: Value) -> Size:
        """The padding of a buffer that is allocated elsewhere is left out."""
        return self.bytes_in(root.type, shape_of(root), root) + padding_of(root.defining_op)

    def most_bytes_of(self, root: Value, models: Mapping[Value, Operation]) -> Size:
        """With any padding. `models` has an allocation like their own for some buffers that are allocated elsewhere."""
        maker = models.get(root) or root.defining_op
        padding = padding_of(maker) if maker and maker.implements(Allocation) else symbol((root, "padding"))
        return self.bytes_in(root.type, shape_of(root), root) + padding

    def estimated_bytes(self, root: Value) -> int:
        return estimate(self.bytes_of(root))

    def bytes_in(self, type: Type, shape: tuple[Size, ...] | None, name: object) -> Size:
        if not isinstance(type, MemRefType) or shape is None or type.layout:
            return symbol((name, "bytes"))
        element = type.element_type
        if element not in self._bytes:
            self._bytes[element] = buffer_bytes(MemRefType((), element), self._function)
        return product(shape) * (self._bytes[element] or symbol(element))

    def change_at(self, op: Operation) -> Change:
        if op in self._quiet:
            return _NOTHING
        if (change := _changes.get(op)) is None:
            change = _changes[op] = self._change_at(op)
        return change

    def _change_at(self, op: Operation) -> Change:
        effects, allocation = effects_of(op), op.interface(Allocation)
        if effects and allocation and not allocation.on_stack and len(op.results) == 1 and not effects.freed:
            return Change(self.bytes_of(op.result), is_exact=is_in_default_space(op.result))
        if effects and is_plain_free(op):
            root = root_of(effects.freed[0])
            is_known = root.defining_op is not None and root.defining_op.implements(Allocation)
            return Change(0, self.bytes_of(root), is_exact=is_known and is_in_default_space(root))
        inner = [(each, effects_of(each)) for each in ops_in(op)]
        freed = [root_of(value) for _, found in inner if found for value in found.freed]
        grows = any(each.implements(Call) or (found and found.allocated) for each, found in inner)
        if not (freed or grows):
            self._quiet.add(op)
            return _NOTHING
        outside = [root for root in freed if root.block is None or op not in root.block.owner.ancestors()]
        given = [value for each, found in inner if found is None and each.implements(Call) for value in each.operands]
        at_most = (self.bytes_of(root) for root in (*outside, *given) if root.type.may_refer_to_memory)
        return Change(0, sum(at_most, start=0), is_exact=False, may_hold_more=grows)

    def exact_runs(self, block: Block) -> Iterator[list[Operation]]:
        """The longest runs of ops whose changes are exact and static."""
        run: list[Operation] = []
        for op in block:
            change = self.change_at(op)
            if change.is_exact and isinstance(change.allocated, int) and isinstance(change.freed, int) and op.next:
                run.append(op)
            elif run:
                yield run
                run = []

    def estimated_levels(self, ops: Iterable[Operation]) -> list[int]:
        """While each op runs."""
        level, levels = 0, []
        for op in ops:
            if (change := self.change_at(op)) is _NOTHING:
                levels.append(level)
                continue
            levels.append(level + (self._inside(op) if change.may_hold_more else estimate(change.allocated)))
            level += self.estimated_net_change(op)
        return levels

    def estimated_net_change(self, op: Operation) -> int:
        """From before it to after it. The results of an op that may allocate count as new, and a call frees nothing."""
        change = self.change_at(op)
        added = estimate(change.allocated)
        if change.may_hold_more:
            added += sum(self.estimated_bytes(result) for result in op.results if isinstance(result.type, MemRefType))
        return added if op.implements(Call) else added - estimate(change.freed)

    def _inside(self, op: Operation) -> int:
        blocks = (block for region in op.regions for block in region.blocks)
        return max((level for block in blocks for level in self.estimated_levels(block)), default=0)


def needed_savings(levels: Sequence[int], savings: Sequence[Sequence[tuple[range, int]]]) -> list[bool]:
    """Each rewrite lowers the levels in some ranges. Which are needed for the lowest peak that all can reach?"""
    steps = [0] * (len(levels) + 1)
    for span, saved in (part for saving in savings for part in saving):
        steps[span.start] += saved
        steps[span.stop] -= saved
    lowest = [level - saved for level, saved in zip(levels, accumulate(steps), strict=False)]
    target = max(lowest, default=0)
    too_high = [0, *accumulate(level > target for level in levels)]  # How many such levels come before each.
    return [
        any(saved > 0 and too_high[span.start] < too_high[span.stop] for span, saved in saving) for saving in savings
    ]
