"""Works out the flags that one block computes from addresses, as formulas of comparisons and other flags.

Model: a run on symbols over just the ops that take addresses, compare them and combine the answers. Lists of
addresses that a helper function compares are followed through it, whatever its name.
Invariant: each answer is exact, and a helper is dead only if it does nothing but fill lists that are dead.
Not tried: the rest of the block, and all outside it. Those values are unknown.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ir_opt.analysis.alias.distinct import are_distinct
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.predicates import element_at, only_frees
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, TooComplex
from ir_opt.analysis.symbolic.machine import Machine
from ir_opt.analysis.symbolic.values import Address, Buffer, Origin, Pointer, Symbol, Truth
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, Call, holds
from ir_opt.ir.interfaces.scalars import Compares, SameAllocation, Subscripts, TakesAddress
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value

_LARGEST_FORMULA = 256


class SameAddress(NamedTuple):
    first: Value
    second: Value


class AliasFlags(Machine):
    def __init__(self, block: Block, analyses: FunctionAnalyses, of: Callable[[Operation], FunctionAnalyses]) -> None:
        super().__init__(analyses, of)
        self.block, self.graph = block, analyses.aliases
        self.answers: dict[Operation, Condition] = {}
        """For the ops whose truth value comes from addresses."""
        self.helpers: list[Operation] = []
        self.dead: list[Operation] = []
        """The lists, the helpers and the stores, users first, once nothing is loaded from the lists."""
        self._own = analyses
        self._later: list[Operation] = []
        """The loads and frees of its lists in later blocks, as when the guards are written with jumps."""
        self._meanings: dict[Condition, Value | SameAddress] = {}
        try:
            for op in block:
                self._visit(op)
            for op in self._later:
                self._visit(op)
            self._find_dead()
            self._check_answers()
        except TooComplex:
            self.answers, self.helpers, self.dead = {}, [], []

    def split(self, condition: Condition) -> tuple[Value | SameAddress, Condition, Condition]:
        """What a formula asks first, and what is left of it if that is true and if it is false."""
        atom, if_true, if_false = self.conditions.nodes[condition]
        return self._meanings[self.conditions.atom(self.conditions.atoms[atom])], if_true, if_false

    # What the machine asks

    def of(self, value: Value) -> Symbol:
        if value not in self.symbols and (op := value.defining_op) and op.results[0] is value:
            same, effects = op.interface(SameAllocation), effects_of(op)
            if same and same.keeps_address and effects and effects.viewed:
                self.symbols[value] = Pointer(self.pointer(effects.viewed).buffers, is_whole=False)
        is_new, symbol = value not in self.symbols, super().of(value)
        if is_new and isinstance(symbol, Truth) and not self.calls:
            self._meanings[symbol.condition] = value
        return symbol

    def may_be_same(self, a: Buffer, b: Buffer) -> Condition:
        if are_distinct(a.value, b.value, self._own):
            return FALSE
        question = SameAddress(a.value, b.value) if a.number < b.number else SameAddress(b.value, a.value)
        condition = self.conditions.atom(Atom(question, None))
        self._meanings[condition] = question
        return condition

    def step(self, op: Operation) -> None:
        """In a helper, which may do nothing but compute and access its lists."""
        effects = effects_of(op)
        is_exit = effects and op.has_trait(Trait.TERMINATOR)
        if not is_exit and not self._evaluates(op):
            self.guess(op, op.results)

    # The block

    def _visit(self, op: Operation) -> None:
        allocation = op.interface(Allocation)
        if any(map(self.is_followed_list, op.operands)):
            self._visit_user_of_list(op)
        elif allocation and len(op.results) == 1 and holds(allocation.uninitialized, op):
            self._visit_allocation(op.result)
        elif op.implements(TakesAddress) or self._is_logic_on_addresses(op):
            self._follows(op)

    def _visit_allocation(self, buffer: Value) -> None:
        users = self.graph.users(buffer)
        later = [user for user in users if user.block is not self.block]
        if not any(user.regions for user in users) and all(map(self._only_reads_later, later)):
            self.define(buffer, self.new_buffer(buffer, Origin.HEAP))
            if self.is_followed_list(buffer):
                self._later += later

    def _only_reads_later(self, op: Operation) -> bool:
        is_load = op.implements(Subscripts) and bool(op.results)
        is_later = op in self.graph.order.positions and op.ancestor_in(self.block) is None
        return is_later and (is_load or only_frees(op))

    def _visit_user_of_list(self, op: Operation) -> None:
        effects, is_on_lists = effects_of(op), all(map(self.is_followed_list, op.operands))
        if is_on_lists and op.implements(Call) and not op.results and self._follows_helper(op):
            self.helpers.append(op)
        elif not (effects and (effects.only_frees or self._follows(op))):
            self.stop_following(map(self.of, op.operands))

    def _is_logic_on_addresses(self, op: Operation) -> bool:
        if [result.type for result in op.results] != [I1] or op.regions:
            return False
        if op.implements(Compares) and all(isinstance(self.of(value), Address) for value in op.operands):
            return True
        return all(value.type == I1 for value in op.operands) and any(v.owner in self.answers for v in op.operands)

    def _follows(self, op: Operation) -> bool:
        guesses = self.guesses
        if not self._evaluates(op) or self.guesses > guesses:
            for result in op.results:
                self.symbols.pop(result, None)
            return False
        if op.results and isinstance(truth := self.symbols[op.results[0]], Truth):
            self.answers[op] = truth.condition
        return True

    def _evaluates(self, op: Operation) -> bool:
        """Only what may be dropped: a pure op, or an access to a list of scalars."""
        effects, element = effects_of(op), element_at(op)
        is_scalar_access = element and not (element.stored or op.results[0]).type.may_refer_to_memory
        return bool(effects and (effects.is_pure or is_scalar_access) and self.evaluate(op, effects))

    def _follows_helper(self, call: Operation) -> bool:
        guesses = self.guesses
        self.execute(call)
        always_returns, self.reach = self.reach == TRUE, TRUE
        return always_returns and self.guesses == guesses

    def _find_dead(self) -> None:
        """The lists of the helpers go, all together, if flags are all that is loaded from them."""
        lists = dict.fromkeys(self.graph.node(value) for call in self.helpers for value in call.operands)
        users = {user for buffer in lists for user in (buffer.defining_op, *self.graph.users(buffer)) if user}
        loads = {op for op in self.answers if op.implements(Subscripts)}
        self.dead = sorted(users - loads, key=lambda op: -self.graph.order.positions[op])
        for op in self.dead:
            buffers = (value for value in op.operands if value.type.may_refer_to_memory)
            if not all(self.graph.node(v) in lists and self.is_followed_list(v) for v in (*buffers, *op.results)):
                raise TooComplex
        if not loads <= users:
            raise TooComplex

    def _check_answers(self) -> None:
        """Each must be small, and made of what the block can ask again."""
        conditions = self.conditions
        conditions.steps = _LARGEST_FORMULA * (1 + len(self.answers))
        for node in conditions.below(*self.answers.values()):
            if conditions.atom(conditions.atoms[conditions.nodes[node][0]]) not in self._meanings:
                raise TooComplex
