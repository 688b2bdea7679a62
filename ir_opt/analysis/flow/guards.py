"""Finds the branches that do nothing but free, such as `if (owned) free(buffer)`.

Model: besides frees, a *guard* holds only what prepares their operands: views, constants and logic on flags.
Invariant: moving or repeating a guard changes nothing but when its buffers are freed.
Not tried: what the condition means.
"""

from __future__ import annotations

from functools import cached_property

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.predicates import is_branch, is_pure_view
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1


class Guards:
    """Answers on demand, so ask before the IR changes."""

    def __init__(self, order: ProgramOrder) -> None:
        self._order = order
        self._holds_only_frees: dict[Block, bool] = {}

    def is_guard(self, op: Operation) -> bool:
        """For an op with regions."""
        if not is_branch(op) or op.results or _may_be_terminator(op):
            return False
        blocks = [block for region in op.regions for block in region.blocks]
        is_plain = op is not self._order.function and len(blocks) <= len(op.regions)
        return is_plain and all(not block.successors and self._only_frees(block) for block in blocks)

    @cached_property
    def skipped_by(self) -> dict[Block, Operation]:
        """Each block that frees under one condition, with the two-way op or jump that may skip it."""
        branches = (op for op in self._order.ops if op.implements(TwoWay))
        return {block: op for op in branches for block in _optional_blocks(op) if self._frees_at_once(block)}

    def _frees_at_once(self, block: Block) -> bool:
        if not self._only_frees(block) or any(op.regions for op in block):
            return False
        return any(effects.freed for op in block if (effects := effects_of(op)))

    def _only_frees(self, block: Block) -> bool:
        if block not in self._holds_only_frees:
            op = block.first
            while op and self._belongs_in_guard(op):
                op = op.next
            self._holds_only_frees[block] = op is None
        return self._holds_only_frees[block]

    def _belongs_in_guard(self, op: Operation) -> bool:
        effects = effects_of(op)
        if effects and effects.only_frees:
            return not op.results
        if op.has_trait(Trait.TERMINATOR):
            return not (op.operands or op.regions)
        return prepares_operands(op) or self.is_guard(op)


def _may_be_terminator(op: Operation) -> bool:
    """The text of a parallel loop may leave its terminator out, and then a branch is its last op."""
    return op.next is None and not op.implements(TwoWay)


def _optional_blocks(op: Operation) -> list[Block]:
    """The arm of a two-way op whose other way does nothing."""
    if op.successors:
        ways = op.successors, op.successors[::-1]
        return [arm for arm, rest in ways if arm.successors == (rest,) and not rest.arguments]
    busy = [block for region in op.regions for block in region.blocks if block.first is not block.last]
    return busy if len(busy) == 1 else []


def prepares_operands(op: Operation) -> bool:
    return is_logic(op) or is_pure_view(op)


def is_logic(op: Operation) -> bool:
    """A constant, or an op on truth values alone, such as those that work out who owns a buffer."""
    return op.has_trait(Trait.CONSTANT) or (op.has_trait(Trait.LOGIC) and op.prototype.result_types == (I1,))
