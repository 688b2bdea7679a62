"""Which buffers an op names, itself or in its regions, and whether it may do anything besides.

Model: an op with regions counts as one op that does all that the ops in it do.
Invariant: an op that `is_understood` reaches no memory but that of its `uses_in`. Each answer is of the current IR.
Not tried: looking into a callee.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ir_opt.analysis.access.windows import root_of
from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.predicates import is_loop
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of, has_timing
from ir_opt.ir.interfaces import Call
from ir_opt.ir.interfaces.scalars import Counts, Stateless
from ir_opt.ir.interfaces.structure import Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.revision import until_changed
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import Declaration


class Use(NamedTuple):
    user: Operation
    number: int
    root: Value


@until_changed
def uses_in(op: Operation) -> Sequence[Use]:
    """Of values that may refer to memory, by the op or in it."""
    return [
        Use(user, number, root_of(value))
        for user in ops_in(op)
        for number, value in enumerate(user.operands)
        if value.type.may_refer_to_memory
    ]


@until_changed
def uses_by_root(op: Operation) -> Mapping[Value, Sequence[Use]]:
    found: dict[Value, list[Use]] = {}
    for use in uses_in(op):
        found.setdefault(use.root, []).append(use)
    return found


@until_changed
def is_understood(op: Operation) -> bool:
    """It and all in it touch only the memory that they name, and are done when they return."""
    return all(map(_is_understood, ops_in(op)))


def _is_understood(op: Operation) -> bool:
    effects = effects_of(op)
    return not (effects is None or op.implements(Call) or has_timing(op.prototype.definition) or effects.is_barrier)


def has_hidden_effects(op: Operation) -> bool:
    """It, or an op in it, may do something that is no access to a buffer: assert, print, send, or never return."""
    return not all(map(_only_computes_or_accesses, ops_in(op)))


def _only_computes_or_accesses(op: Operation) -> bool:
    effects = effects_of(op)
    if effects is None or op.implements(Call) or op.implements(Declaration):
        return False
    if op.regions:
        return not is_loop(op) or op.implements(Counts)
    if effects.is_stateless or op.has_trait(Trait.TERMINATOR):
        return True
    if effects.accessed:  # So does an op that sends its buffer, or prints it.
        return op.implements(Stateless) or op.implements(Structured)
    return bool(effects.allocated or effects.freed)
