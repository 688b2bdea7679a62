"""The integer arithmetic that the evaluations of several dialects share."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.operation import Operation

Operands = Sequence[StaticValue]


def as_integer(known: StaticValue) -> int | None:
    return known if isinstance(known, int) else None


def all_known(operands: Operands) -> list[int] | None:
    integers = [known for known in operands if isinstance(known, int)]
    return integers if len(integers) == len(operands) else None


def integers_in(op: Operation, operands: Operands, name: str) -> list[int | None]:
    return [as_integer(operands[n]) for n in op.prototype.groups[name]]


def as_unsigned(value: int, width: int) -> int:
    return value % (1 << width)


def as_signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return as_unsigned(value + half, width) - half


def ceiling(a: int, b: int) -> int:
    return -(-a // b)


def trips(lower: int, upper: int, step: int) -> int | None:
    return max(0, ceiling(upper - lower, step)) if step > 0 else None
