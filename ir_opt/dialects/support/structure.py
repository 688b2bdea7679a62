"""What the ops that expose their loops and subscripts share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TypeGuard, TypeVar
from weakref import WeakKeyDictionary

from ir_opt.ir.affine import AffineMapAttr, affine_atom
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.term import Term
from ir_opt.ir.types import MemRefType, Type

T = TypeVar("T")
Parsed = TypeVar("Parsed", bound=Term)


def per_prototype(compute: Callable[[Prototype], T]) -> Callable[[Prototype], T]:
    """Keeps each answer for as long as its prototype lives, so an answer must not refer to the prototype."""
    answers: WeakKeyDictionary[Prototype, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(prototype: Prototype) -> T:
        if prototype not in answers:
            answers[prototype] = compute(prototype)
        return answers[prototype]

    return cached


def parsed(kind: type[Parsed], text: str) -> Parsed | None:
    """A piece of an opaque op's text, which nothing has checked."""
    try:
        return kind.parse(text)
    except MLIRError:
        return None


def projection(loop_count: int, loops: Iterable[int]) -> AffineMapAttr:
    return AffineMapAttr(loop_count, 0, [affine_atom(f"d{loop}") for loop in loops])


def holds_plain_data(type: Type) -> TypeGuard[MemRefType]:
    """A ranked memref whose elements lead to no other memory."""
    return isinstance(type, MemRefType) and type.shape is not None and not type.element_type.may_refer_to_memory


def copy_or_fill(op: Operation, source: int, target: int, is_on_device: bool = False) -> Structure | None:
    """Of an op with just these two operands. The source is a buffer like the target, or one element."""
    maps = _copy_or_fill_maps(op.prototype)
    if maps is None or maps[target] is None:
        return None
    return Structure(
        maps, (target,), stores=op.operands[source], takes_any_layout=not is_on_device, is_on_device=is_on_device
    )


@per_prototype
def _copy_or_fill_maps(op: Prototype) -> tuple[AffineMapAttr | None, ...] | None:
    buffers = [type for type in op.operand_types if holds_plain_data(type)]
    if len(op.operand_types) != 2 or op.result_types or len({(type.rank, type.element_type) for type in buffers}) != 1:
        return None
    if any(type not in buffers and type != buffers[0].element_type for type in op.operand_types):
        return None
    rank = buffers[0].rank or 0
    return tuple(projection(rank, range(rank)) if type in buffers else None for type in op.operand_types)
