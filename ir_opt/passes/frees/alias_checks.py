"""Simplifies the address comparisons that `bufferization.dealloc` is lowered to.

They stand at the end of a block, and every free waits for them. A comparison whose answer is known goes, with its
dead guard. Any other is made as soon as both buffers exist. Lists of addresses that a helper function compares are
followed through it, whatever its name, and replaced by the comparisons that are left.
"""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.analysis.alias.distinct import are_distinct
from ir_opt.analysis.flow.order import start_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, TooComplex
from ir_opt.analysis.symbolic.machine import Machine
from ir_opt.analysis.symbolic.values import Address, Buffer, Origin, Pointer, Symbol, Truth
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Call, holds
from ir_opt.ir.interfaces.scalars import Compares, SameAllocation, Subscripts, TakesAddress
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_with_feeders, take_known_ways
from ir_opt.rewrite.maker import Flag, Maker

_LARGEST_FORMULA = 256


def simplify_alias_checks(analyses: FunctionAnalyses, context: PassContext) -> bool:
    """Returns whether it changed anything."""
    blocks = dict.fromkeys(op.block for op in analyses.aliases.address_ops if op.block)
    checks = [_Checks(block, analyses, context.analyses_like(analyses)) for block in blocks]
    replacements = [pair for check in checks for pair in check.make_answers(context)]
    replaced = dict(replacements)
    for old, new in replacements:
        while new in replaced:
            new = replaced[new]
        old.replace_all_uses_with(new)
    # Only now, since one block's flags may be another's inputs, or stand in its dead guards.
    erase_with_feeders(
        *(old.owner for old, _ in reversed(replacements) if isinstance(old.owner, Operation)),
        *(op for check in checks for op in check.dead),
    )
    for _, new in replacements:
        take_known_ways(new)
    return bool(replacements)


class _Checks(Machine):
    """Evaluates the flags of one block. All else in it, and all outside it, is unknown."""

    def __init__(self, block: Block, analyses: FunctionAnalyses, of: Callable[[Operation], FunctionAnalyses]) -> None:
        super().__init__(analyses, of)
        self.block, self.own, self.graph = block, analyses, analyses.aliases
        self.helpers: list[Operation] = []
        self.answers: dict[Operation, Condition] = {}
        """For the ops whose truth value comes from addresses."""
        self.guesses_before_call = 0
        self.dead: list[Operation] = []
        try:
            for op in block:
                self._visit(op)
            self._choose_lists()
            self.conditions.steps = _LARGEST_FORMULA * len(self.answers)
            self.conditions.below(*self.answers.values())
        except TooComplex:
            self.answers, self.dead = {}, []
        self._made: dict[Condition, Flag] = {FALSE: False, TRUE: True}

    # Evaluating

    def of(self, value: Value) -> Symbol:
        if value not in self.symbols and (op := value.defining_op) and op.results[0] is value:
            same, effects = op.interface(SameAllocation), effects_of(op)
            if same and same.keeps_address and effects and effects.viewed:
                self.symbols[value] = Pointer(self.pointer(effects.viewed).buffers, is_whole=False)
        return super().of(value)

    def may_be_same(self, a: Buffer, b: Buffer) -> Condition:
        if self.calls and self.guesses > self.guesses_before_call:
            return TRUE  # The call will not be followed, and the buffers may be the callee's.
        if are_distinct(a.value, b.value, self.own):
            return FALSE
        return self.conditions.atom(
            Atom(tuple(buffer.value for buffer in sorted((a, b), key=lambda x: x.number)), None)
        )

    def step(self, op: Operation) -> None:
        effects = effects_of(op)
        if not op.has_trait(Trait.TERMINATOR) and (not effects or op.regions or not self.evaluate(op, effects)):
            self.guess(op, op.results)

    def _visit(self, op: Operation) -> None:
        effects, allocation = effects_of(op), op.interface(Allocation)
        has_list = any(map(self.is_followed_list, op.operands))
        if allocation and len(op.results) == 1 and holds(allocation.uninitialized, op):
            if all(user.block is self.block and not user.regions for user in self.graph.users(op.result)):
                self.define(op.result, self.new_buffer(op.result, Origin.HEAP))
        elif has_list and op.implements(Call) and not op.results and all(map(self.is_followed_list, op.operands)):
            self.guesses_before_call = self.guesses
            self.execute(op)
            self.helpers.append(op)
            if self.guesses > self.guesses_before_call:
                self.stop_following(map(self.of, op.operands))
        elif has_list and not (effects and (effects.only_frees or self._follows(op))):
            self.stop_following(map(self.of, op.operands))
        elif not has_list and (op.implements(TakesAddress) or self._is_logic_on_addresses(op)):
            self._follows(op)

    def _is_logic_on_addresses(self, op: Operation) -> bool:
        if [result.type for result in op.results] != [I1] or op.regions:
            return False
        if op.implements(Compares) and all(isinstance(self.of(value), Address) for value in op.operands):
            return True
        return all(value.type == I1 for value in op.operands) and any(v.owner in self.answers for v in op.operands)

    def _follows(self, op: Operation) -> bool:
        effects, guesses = effects_of(op), self.guesses
        if not (effects and self.evaluate(op, effects)) or self.guesses > guesses:
            for result in op.results:
                self.symbols.pop(result, None)
            return False
        if op.results and isinstance(truth := self.symbols[op.results[0]], Truth):
            self.answers[op] = truth.condition
        return True

    def _choose_lists(self) -> None:
        """The lists of the helpers go, all together, if flags are all that is loaded from them."""
        lists = dict.fromkeys(self.graph.node(value) for call in self.helpers for value in call.operands)
        users = {user for buffer in lists for user in (buffer.defining_op, *self.graph.users(buffer)) if user}
        loads = {op for op in users if op.results and op.implements(Subscripts)}
        others = [result for op in users - loads for result in op.results]
        if all(map(self.is_followed_list, [*lists, *others])) and loads <= self.answers.keys():
            self.dead = sorted(users - loads, key=lambda op: -op.order)
        elif lists:
            raise TooComplex
        is_stray_load = (op.implements(Subscripts) and op not in loads for op in self.answers)
        if any(is_stray_load):
            raise TooComplex

    # Rewriting

    def make_answers(self, context: PassContext) -> list[tuple[Value, Value]]:
        """Adds the ops that work out the flags anew, and returns what each replaces."""
        replacements = []
        for op, condition in self.answers.items():
            if op.implements(Subscripts) or self._is_simpler(op, condition):
                maker = Maker.before(op)
                replacements.append((op.result, maker.value(self._flag(condition, maker))))
                context.statistics["alias checks simplified"] += 1
        return replacements

    def _is_simpler(self, op: Operation, condition: Condition) -> bool:
        """It is known, or a flag that was there before, or a comparison that can pass an allocation."""
        if condition <= TRUE:
            return True
        atom, *sides = self.conditions.nodes[condition]
        first, second = self._key(atom)
        if not isinstance(second, Value):
            return sides == [TRUE, FALSE]
        order = self.graph.order
        ready = max(order.defined_at(first), order.defined_at(second), order.starts[self.block] - 1)
        ready = order.ends.get(order.ops[ready], ready + 1) - 1 if ready >= order.starts[self.block] else ready
        return op.implements(Compares) and self.graph.may_allocate_between(ready, order.positions[op])

    def _key(self, atom: int) -> tuple[Value, object]:
        """A flag and a mark, or two buffers."""
        key = self.conditions.atoms[atom].key
        assert isinstance(key, tuple)
        return key[0], key[1]

    def _flag(self, condition: Condition, maker: Maker) -> Flag:
        if condition not in self._made:
            atom, if_true, if_false = self.conditions.nodes[condition]
            if (if_true, if_false) == (TRUE, FALSE):
                first, second = self._key(atom)
                self._made[condition] = self._compare(first, second, maker) if isinstance(second, Value) else first
            else:
                test = self._flag(self.conditions.atom(self.conditions.atoms[atom]), maker)
                self._made[condition] = maker.choice(test, self._flag(if_true, maker), self._flag(if_false, maker))
        return self._made[condition]

    def _compare(self, a: Value, b: Value, maker: Maker) -> Value:
        definers = [op for value in (a, b) if (op := value.defining_op) and op.block is self.block]
        after = max(definers, key=lambda op: op.order, default=start_of(self.block))
        point = InsertionPoint.after(after) if isinstance(after, Operation) else InsertionPoint.at_block_begin(after)
        early = Maker(point, maker.origin)
        return early.are_equal(early.address(a), early.address(b))
