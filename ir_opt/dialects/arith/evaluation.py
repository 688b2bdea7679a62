"""What integer arithmetic computes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from ir_opt.dialects.support.evaluation import (
    Operands,
    all_known,
    as_signed,
    as_unsigned,
    ceiling,
)
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces.evaluation import Bounded, Evaluates, Range
from ir_opt.ir.interfaces.scalars import Compares, Outcomes
from ir_opt.ir.interfaces.structure import LinearIndex
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import IndexType, IntegerType, Type
from ir_opt.ir.values import Value


def _width(type: Type) -> int:
    """0 for a type that is not followed."""
    return type.width if isinstance(type, IntegerType | IndexType) and type.width <= 128 else 0


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


# fmt: off
_SIGNED: dict[str, Callable[..., int]] = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "divsi": _quotient, "ceildivsi": ceiling,
    "floordivsi": operator.floordiv, "remsi": lambda a, b: a - b * _quotient(a, b), "maxsi": max, "minsi": min,
    "andi": operator.and_, "ori": operator.or_, "xori": operator.xor, "shli": lambda a, b: a << min(b, 128),
    "shrsi": operator.rshift, "extsi": int, "trunci": int, "index_cast": int, "eq": operator.eq, "ne": operator.ne,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    "divui": operator.floordiv, "ceildivui": ceiling, "remui": operator.mod, "maxui": max, "minui": min,
    "shrui": operator.rshift, "extui": int, "index_castui": int,
    "ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge,
}
# fmt: on


def _arithmetic(name: str, op: Operation, operands: Operands) -> Operands:
    integers, width, result_width = all_known(operands), _width(op.operands[0].type), _width(op.result.type)
    if integers is None or not width or not result_width:
        return ()
    function, read = (_SIGNED[name], as_signed) if name in _SIGNED else (_UNSIGNED[name], as_unsigned)
    try:
        result = function(*(read(integer, width) for integer in integers))
    except (ZeroDivisionError, ValueError):
        return ()
    return [result & 1 if result_width == 1 else as_signed(result, result_width)]


def comparison(predicates: Sequence[str]) -> tuple[Evaluates, Compares]:
    def predicate(op: Operation) -> str:
        return predicates[op.prototype.attribute("predicate", IntegerAttr).value]

    def outcomes(op: Operation) -> Outcomes:
        holds = (_SIGNED | _UNSIGNED)[predicate(op)]
        return Outcomes(bool(holds(0, 1)), bool(holds(0, 0)), bool(holds(1, 0)), predicate(op) in _SIGNED)

    return Evaluates(lambda op, operands: _arithmetic(predicate(op), op, operands)), Compares(outcomes)


def _constant(op: Operation, operands: Operands) -> Operands:
    value = op.prototype.attributes["value"]
    return [value.value] if isinstance(value, IntegerAttr) else ()


def _select(op: Operation, operands: Operands) -> Operands:
    condition, if_true, if_false = operands
    if isinstance(condition, int):
        return [if_true if condition else if_false]
    return [if_true] if if_true == if_false else ()


ARITHMETIC = Evaluates(lambda op, operands: _arithmetic(op.name.partition(".")[2], op, operands))
CONSTANT, SELECT = Evaluates(_constant), Evaluates(_select)


def _terms(op: Operation) -> tuple[int, list[tuple[Value, int]]] | None:
    if not isinstance(op.result.type, IndexType) or op.is_opaque:
        return None
    left, right = op.operands
    if op.name != "arith.muli":
        return 0, [(left, 1), (right, 1 if op.name == "arith.addi" else -1)]
    for value, factor in (left, right.defining_op), (right, left.defining_op):
        constant = factor.prototype.attributes.get("value") if factor and factor.has_trait(Trait.CONSTANT) else None
        if isinstance(constant, IntegerAttr):
            return 0, [(value, constant.value)]
    return None


LINEAR = LinearIndex(_terms)


def _range(op: Operation, operands: Sequence[Range]) -> Range | None:
    (a_least, a_most), (b_least, b_most) = operands[0], operands[-1]
    natural = [most for least, most in operands if least >= 0]
    match op.name.partition(".")[2]:
        case "minsi":
            return min(a_least, b_least), min(a_most, b_most)
        case "maxsi":
            return max(a_least, b_least), max(a_most, b_most)
        case "minui" | "andi" if natural:
            return 0, min(natural)
        case "remui" if b_least > 0:
            return 0, b_most - 1
        case "remsi" if b_least > 0:
            return 0 if a_least >= 0 else 1 - b_most, b_most - 1
        case "divui" | "divsi" | "floordivsi" | "ceildivui" | "ceildivsi" if a_least >= 0 and b_least > 0:
            return a_least // b_most, ceiling(a_most, b_least)
        case "index_cast" | "extsi":
            return operands[0]
        case "index_castui" | "extui":
            return operands[0] if natural else (0, 2 ** (_width(op.operands[0].type) or 128) - 1)
    return None


BOUNDED = Bounded(_range)
