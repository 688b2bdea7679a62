"""What the body of a structured op does, as far as that decides whether it may be cut, moved and repeated."""

from __future__ import annotations

from ir_opt.analysis.access.footprints import is_inside
from ir_opt.analysis.access.uses import uses_in
from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.predicates import element_at
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.interfaces.control import Asserts
from ir_opt.ir.interfaces.scalars import Compares
from ir_opt.ir.interfaces.structure import LoopIndex, Structure, Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import IndexType, IntegerType, element_of
from ir_opt.ir.values import Value


def _body(op: Operation) -> list[Operation]:
    """Empty for a named op whose text leaves it out."""
    return ops_in(op)[1:]


def captured_by(op: Operation) -> list[Value]:
    """The buffers that its body names."""
    return list(dict.fromkeys(use.user.operands[use.number] for use in uses_in(op) if use.user is not op))


def only_computes(op: Operation) -> bool:
    """It may also assert, and load from a buffer outside it."""
    return all(map(_is_harmless, _body(op))) and not any(is_inside(buffer, op) for buffer in captured_by(op))


def _is_harmless(op: Operation) -> bool:
    if op.has_trait(Trait.TERMINATOR) or op.implements(Asserts) or is_load(op):
        return True
    return is_stateless(op) and not op.implements(Structured)


def is_load(op: Operation) -> bool:
    element = element_at(op)
    return element is not None and element.stored is None


def asserts(op: Operation) -> bool:
    return any(inner.implements(Asserts) for inner in _body(op))


def may_need_guard(op: Operation, structure: Structure) -> bool:
    """It may trap unless an earlier assertion holds: by a load out of bounds, or by a division of integers."""
    if op.regions:
        return bool(captured_by(op)) or any(map(_may_divide, _body(op)))
    is_pointwise = len(op.operands) > 2 and not structure.reductions
    return is_pointwise and _holds_integers(op.operands[-1])


def _may_divide(op: Operation) -> bool:
    """No table lists the ops that do, so this is any arithmetic on two integers."""
    if not op.results or op.has_trait(Trait.LOGIC) or op.implements(Compares):
        return False
    return len(op.operands) > 1 and all(map(_holds_integers, op.operands))


def _holds_integers(value: Value) -> bool:
    return isinstance(element_of(element_of(value.type)), IntegerType | IndexType)  # A buffer may hold vectors.


def can_shift_counters(op: Operation, structure: Structure) -> bool:
    """To where a slice starts. A shifted counter is no longer a valid subscript for an affine load."""
    has_affine_load = any(element and element.map for element in map(element_at, _body(op)))
    has_counter = any(inner.implements(LoopIndex) for inner in _body(op))
    return not structure.counts_by_itself and not (has_affine_load and has_counter)


def work_of_one_step(op: Operation, structure: Structure) -> int:
    """In arithmetic operations."""
    if structure.stores is not None:
        return 0
    if not op.regions:
        return 2 if structure.reductions else 1
    return sum(bool(inner.results and inner.operands) for inner in _body(op))
