"""Simplifies the address comparisons that `bufferization.dealloc` is lowered to.

They stand at the end of a block, and every free waits for them. A comparison whose answer is known goes, with its
dead guard. Any other is made as soon as both buffers exist. A helper function that compares lists of addresses is
replaced by the comparisons that are left.
"""

from __future__ import annotations

from ir_opt.analysis.flow.order import insertion_point, start_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Condition
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.interfaces.evaluation import Evaluates
from ir_opt.ir.interfaces.scalars import Compares, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, ScalarType
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_with_feeders, take_known_ways
from ir_opt.passes.frees.alias_flags import AliasFlags, SameAddress
from ir_opt.rewrite.maker import Flag, Maker


def simplify_alias_checks(analyses: FunctionAnalyses, context: PassContext) -> bool:
    """Returns whether it changed anything."""
    blocks = dict.fromkeys(op.block for op in analyses.aliases.address_ops if op.block)
    rewrites = [_Rewrite(AliasFlags(block, analyses, context.analyses_like(analyses)), context) for block in blocks]
    replacements = {op.result: rewrite.make(op) for rewrite in rewrites for op in rewrite.ops}
    for old, new in replacements.items():
        while new in replacements:
            new = replacements[new]
        old.replace_all_uses_with(new)
    # Only now, since one block's flags may be another's inputs, or stand in its dead guards.
    dead = [op for rewrite in rewrites for op in (*rewrite.ops, *rewrite.flags.dead)]
    erase_with_feeders(*dead)
    for new in replacements.values():
        take_known_ways(new)
    return bool(dead)


def _makes_number(op: Operation) -> bool:
    """Then the program computes with the answer that it is given, which is no alias check."""
    return op.implements(Evaluates) and any(isinstance(r.type, ScalarType) and r.type != I1 for r in op.results)


class _Rewrite:
    """Of one block."""

    def __init__(self, flags: AliasFlags, context: PassContext) -> None:
        self.flags, self.context = flags, context
        self.ops = [op for op, condition in flags.answers.items() if self._is_simpler(op, condition)]
        """Those to replace."""
        self._made: dict[Condition | SameAddress, Flag] = {FALSE: False, TRUE: True}
        for call in flags.helpers:
            self._explain(call, "removed: the comparisons whose answers are not known are made directly")

    def _is_simpler(self, op: Operation, condition: Condition) -> bool:
        """It is known, needs no list, is an older flag, or is a comparison that can pass an allocation."""
        if op.implements(Subscripts):
            return True
        if any(map(_makes_number, op.result.users)):
            return False
        if condition <= TRUE:
            return True
        question, *sides = self.flags.split(condition)
        if isinstance(question, Value):
            return sides == [TRUE, FALSE]
        order = self.flags.graph.order
        ready = order.position_after(self._both_exist(question))
        return op.implements(Compares) and self.flags.graph.may_allocate_between(ready - 1, order.positions[op])

    def make(self, op: Operation) -> Value:
        """Adds the ops that work out a flag anew."""
        condition, block = self.flags.answers[op], self.flags.block
        maker = Maker(InsertionPoint(op if op.block is block else block.last or op), op)
        if op.implements(Compares):
            known = f"removed: it is always {'true' if condition else 'false'}"
            self._explain(op, known if condition <= TRUE else "moved up to where both buffers exist")
        return maker.value(self._flag(condition, maker))

    def _explain(self, op: Operation, what: str) -> None:
        self.context.remark(op, f"alias check {what}")
        self.context.statistics["alias checks simplified"] += 1

    def _flag(self, condition: Condition, maker: Maker) -> Flag:
        if condition not in self._made:
            question, if_true, if_false = self.flags.split(condition)
            test = question if isinstance(question, Value) else self._comparison(question, maker.origin)
            self._made[condition] = maker.choice(test, self._flag(if_true, maker), self._flag(if_false, maker))
        return self._made[condition]

    def _comparison(self, question: SameAddress, origin: Operation) -> Flag:
        if question not in self._made:
            maker = Maker(insertion_point(self._both_exist(question)), origin)
            self._made[question] = maker.are_equal(*map(maker.address, question))
        return self._made[question]

    def _both_exist(self, question: SameAddress) -> Operation | Block:
        """The first such point of the block."""
        block = self.flags.block
        definers = [op for value in question if (op := value.defining_op) and op.block is block]
        return max(definers, key=lambda op: op.order, default=start_of(block))
