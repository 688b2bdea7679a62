"""The one answer to "what does this op do with buffers?", for built-in ops, declared ops and declared functions.

Tables and users *write* `Effects`. Only this module reads them, so no pass can miss a declaration.
A call of a function with a body and no declaration has no answer here: `analysis/alias/calls.py` looks inside.
"""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.definitions import OpDefinition, Trait, external_function
from ir_opt.ir.interfaces import Asynchronous, Call, Effects, JoinsGroup, Wait, holds, positions, select
from ir_opt.ir.interfaces.scalars import Stateless, TakesAddress
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import Declaration

_TIMING = Asynchronous, Wait, JoinsGroup


class OpEffects:
    """What one op does to which of its values. The fields of `Effects` define the words."""

    __slots__ = ("_declared", "op")

    def __init__(self, op: Operation, declared: Effects) -> None:
        self.op = op
        self._declared = declared

    # By the number of the operand, since an op may read a buffer through one and overwrite it through another.

    @property
    def read_operands(self) -> Sequence[int]:
        return positions(self._declared.reads, self.op)

    @property
    def written_operands(self) -> Sequence[int]:
        """In part or in whole."""
        return [*positions(self._declared.writes, self.op), *self.overwritten_operands]

    @property
    def overwritten_operands(self) -> Sequence[int]:
        return positions(self._declared.overwrites, self.op)

    # By value

    @property
    def accessed(self) -> list[Value]:
        """Read or written."""
        declared = self._declared
        return [v for kind in (declared.reads, declared.writes, declared.overwrites) for v in select(kind, self.op)]

    @property
    def written(self) -> list[Value]:
        return [self.op.operands[number] for number in self.written_operands]

    @property
    def freed(self) -> list[Value]:
        return select(self._declared.frees, self.op) if self._declared.frees else []

    @property
    def kept(self) -> list[Value]:
        return select(self._declared.keeps, self.op) if self._declared.keeps else []

    @property
    def aliased(self) -> list[Value]:
        """The operands that any result may be, or point into."""
        return select(self._declared.aliases, self.op) + select(self._declared.views, self.op)

    @property
    def allocated(self) -> list[Value]:
        results, selector = self.op.results, self._declared.allocates
        return [results[number] for number in positions(selector, self.op, len(results))] if selector else []

    @property
    def viewed(self) -> Value | None:
        """The operand whose buffer the first result certainly lies in."""
        sources = select(self._declared.views, self.op) if self._declared.views and self.op.results else ()
        return sources[0] if len(sources) == 1 else None

    # Of the op as a whole

    @property
    def is_whole_view(self) -> bool:
        return holds(self._declared.whole_view, self.op)

    @property
    def is_barrier(self) -> bool:
        return holds(self._declared.barrier, self.op)

    @property
    def only_frees(self) -> bool:
        declared, op = self._declared, self.op
        if not declared.frees or declared.allocates or declared.views or declared.aliases or self._does_more():
            return False
        return not (op.successors or op.has_trait(Trait.TERMINATOR) or Wait in timing_of(op).interfaces)

    @property
    def is_pure_view(self) -> bool:
        """It computes a view and does nothing else, so it may be moved, repeated or dropped. No call is one."""
        declared, op = self._declared, self.op
        if self.viewed is None or declared.frees or declared.allocates or self._does_more():
            return False
        return not (op.implements(Call) or has_timing(op.prototype.definition))

    @property
    def is_pure(self) -> bool:
        """It does nothing to any buffer. It may still assert, print, or depend on some other state."""
        declared, op = self._declared, self.op
        if op.implements(TakesAddress):
            return True
        if declared.frees or declared.allocates or self._does_more() or op.has_trait(Trait.TERMINATOR):
            return False
        return not (op.implements(Call) or has_timing(op.prototype.definition) or op.implements(Declaration))

    @property
    def is_stateless(self) -> bool:
        """It only computes its results from its operands, so it may be moved, repeated or dropped."""
        op = self.op
        return bool(op.results) and (self.is_pure if op.implements(Stateless) else self.is_pure_view)

    def _does_more(self) -> bool:
        declared = self._declared
        is_access = declared.reads or declared.writes or declared.overwrites
        return bool(is_access or declared.keeps or declared.barrier or self.op.regions)


def effects_of(op: Operation) -> OpEffects | None:
    """None if nothing is declared, which differs from having no effects."""
    interfaces = op.prototype.definition.interfaces
    declared = (_meaning_of(op).interfaces if Call in interfaces else interfaces).get(Effects)
    return None if declared is None else OpEffects(op, declared)


def is_stateless(op: Operation) -> bool:
    effects = effects_of(op)
    return effects is not None and effects.is_stateless


def timing_of(op: Operation) -> OpDefinition:
    """The definition to ask for `Asynchronous`, `Wait` and `JoinsGroup`."""
    own = op.prototype.definition
    return own if has_timing(own) else _meaning_of(op)  # An asynchronous call stays so, whatever it calls.


def has_timing(definition: OpDefinition) -> bool:
    return not definition.interfaces.keys().isdisjoint(_TIMING)


def calls_declared_function(op: Operation) -> bool:
    """Then the declaration takes the place of the function's body, if it has one."""
    return _meaning_of(op) is not op.prototype.definition


def is_inert(prototype: Prototype) -> bool:
    """Whether all ops written like this have nothing to do with buffers, their regions aside."""
    definition = prototype.definition
    declared = definition.get(Effects)
    if declared is None or declared.barrier or Call in definition.interfaces or has_timing(definition):
        return False
    return not any(type.may_refer_to_memory for type in prototype.operand_types + prototype.result_types)


def without_format(definition: OpDefinition) -> OpDefinition:
    """For text that does not fit its op's format. Its operands cannot be told apart, so it may do the worst to any."""
    twin = OpDefinition(definition.name)
    twin.traits = definition.traits
    effects = definition.get(Effects)
    if (effects and effects.keeps) or definition.get(Asynchronous):
        twin.attach(Effects(reads="all", writes="all", keeps="all", aliases="all"))
    elif definition.get(Call):
        twin.attach(Call())
    return twin


def _meaning_of(op: Operation) -> OpDefinition:
    definition = op.prototype.definition
    if Call in definition.interfaces and (path := Call.callee(op)):
        return external_function(path[-1]) or definition
    return definition
