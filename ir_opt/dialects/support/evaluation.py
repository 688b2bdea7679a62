"""What the ops that sizes are made of compute: integer arithmetic, affine maps and shapes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import DYNAMIC, ArrayAttr, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.interfaces.evaluation import Array, Evaluates, StaticValue, TripCount
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension, IndexType, IntegerType, MemRefType, Type

Operands = Sequence[StaticValue]
Shape = Sequence[Dimension]


def _integer(known: StaticValue) -> int | None:
    return known if isinstance(known, int) else None


def _integers(operands: Operands) -> list[int] | None:
    integers = [known for known in operands if isinstance(known, int)]
    return integers if len(integers) == len(operands) else None


def _group(op: Operation, operands: Operands, name: str) -> list[int | None]:
    return [_integer(operands[n]) for n in op.prototype.groups[name]]


# Integers


def _width(type: Type) -> int:
    """0 for a type that is not followed."""
    return type.width if isinstance(type, IntegerType | IndexType) and type.width <= 128 else 0


def _unsigned(value: int, width: int) -> int:
    return value % (1 << width)


def _signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return _unsigned(value + half, width) - half


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ceiling(a: int, b: int) -> int:
    return -(-a // b)


# fmt: off
_SIGNED: dict[str, Callable[..., int]] = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "divsi": _quotient, "ceildivsi": _ceiling,
    "floordivsi": operator.floordiv, "remsi": lambda a, b: a - b * _quotient(a, b), "maxsi": max, "minsi": min,
    "andi": operator.and_, "ori": operator.or_, "xori": operator.xor, "shli": lambda a, b: a << min(b, 128),
    "shrsi": operator.rshift, "extsi": int, "trunci": int, "index_cast": int, "eq": operator.eq, "ne": operator.ne,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    "divui": operator.floordiv, "ceildivui": _ceiling, "remui": operator.mod, "maxui": max, "minui": min,
    "shrui": operator.rshift, "extui": int, "index_castui": int,
    "ult": operator.lt, "ule": operator.le, "ugt": operator.gt, "uge": operator.ge,
}
# fmt: on


def _arithmetic(name: str, op: Operation, operands: Operands) -> Operands:
    integers, width, result_width = _integers(operands), _width(op.operands[0].type), _width(op.result.type)
    if integers is None or not width or not result_width:
        return ()
    function, read = (_SIGNED[name], _signed) if name in _SIGNED else (_UNSIGNED[name], _unsigned)
    try:
        result = function(*(read(integer, width) for integer in integers))
    except (ZeroDivisionError, ValueError):
        return ()
    return [result & 1 if result_width == 1 else _signed(result, result_width)]


def comparison(predicates: Sequence[str]) -> Evaluates:
    return Evaluates(
        lambda op, operands: _arithmetic(
            predicates[op.prototype.attribute("predicate", IntegerAttr).value], op, operands
        )
    )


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


# Affine maps and loops


def _applied(op: Operation, attribute: str, inputs: Operands) -> list[int] | None:
    map, integers = op.prototype.attribute(attribute, AffineMapAttr), _integers(inputs)
    if integers is None:
        return None
    dimensions, symbols = integers[: map.dimension_count], integers[map.dimension_count :]
    try:
        return [_signed(expression.evaluate(dimensions, symbols), 64) for expression in map.results]
    except ZeroDivisionError:
        return None


def _affine(op: Operation, operands: Operands) -> Operands:
    results = _applied(op, "map", operands)
    return [max(results) if op.name == "affine.max" else min(results)] if results else ()


def _affine_trips(op: Operation, operands: Operands) -> int | None:
    lower, upper = (_applied(op, f"{bound}BoundMap", _group(op, operands, bound)) for bound in ("lower", "upper"))
    step = op.prototype.attribute("step", IntegerAttr).value
    return _trips(max(lower), min(upper), step) if lower and upper else None


def _counted_trips(op: Operation, operands: Operands) -> int | None:
    bounds = _integers(operands[:3])
    if bounds is None or ("unsignedCmp" in op.prototype.attributes and min(bounds) < 0):
        return None
    return _trips(*bounds)


def _trips(lower: int, upper: int, step: int) -> int | None:
    return max(0, _ceiling(upper - lower, step)) if step > 0 else None


AFFINE, AFFINE_TRIPS, COUNTED_TRIPS = Evaluates(_affine), TripCount(_affine_trips), TripCount(_counted_trips)


# Shapes


def _shaped(shape_of: Callable[[Operation, Operands], Shape | None]) -> Evaluates:
    def results(op: Operation, operands: Operands) -> Operands:
        shape = shape_of(op, operands)
        return () if shape is None else [Array(tuple(shape))]

    return Evaluates(results)


def _shape(known: StaticValue) -> Shape | None:
    return known.shape if isinstance(known, Array) else None


def _result_shape(op: Operation) -> Shape:
    type = op.results[0].type
    return (type.shape if isinstance(type, MemRefType) else None) or ()


def _filled(shape: Shape, sizes: Sequence[int | None]) -> Shape:
    rest = iter(sizes)
    return [next(rest, None) if size in (None, DYNAMIC) else size for size in shape]


def sized_by(group: str) -> Evaluates:
    """The operands of `group` are the dynamic sizes of the result, in order."""
    return _shaped(lambda op, operands: _filled(_result_shape(op), _group(op, operands, group)))


def listed_in(group: str) -> Evaluates:
    """The list `static_<group>` gives every size, with a gap for each operand of `group`."""

    def shape_of(op: Operation, operands: Operands) -> Shape:
        listed = op.prototype.attribute(f"static_{group}", IntegerArrayAttr).values
        sizes, shape = _group(op, operands, group), _result_shape(op)
        # A view of lower rank drops only sizes that are listed as 1.
        return _filled(listed if len(listed) == len(shape) else shape, sizes)

    return _shaped(shape_of)


def _collapsed(op: Operation, operands: Operands) -> Shape | None:
    source, shape = dict(enumerate(_shape(operands[0]) or ())), []
    for group in op.prototype.attribute("reassociation", ArrayAttr):
        members = group.items if isinstance(group, ArrayAttr) else [group]
        sizes = _integers([source.get(n.value) if isinstance(n, IntegerAttr) else None for n in members])
        shape.append(None if sizes is None else math.prod(sizes))
    return shape


def _reshaped(op: Operation, operands: Operands) -> Shape | None:
    sizes = operands[1]
    if not isinstance(sizes, Array) or sizes.elements is None or len(sizes.shape) != 1:
        return None
    return [sizes.elements.get((n,)) for n in range(sizes.shape[0] or 0)]


def _dimension(op: Operation, operands: Operands) -> Operands:
    shape, index = _shape(operands[0]) or (), operands[1]
    return [shape[index]] if isinstance(index, int) and 0 <= index < len(shape) else ()


SAME_SHAPE = _shaped(lambda op, operands: _shape(operands[0]))
COLLAPSED, RESHAPED, DIMENSION = _shaped(_collapsed), _shaped(_reshaped), Evaluates(_dimension)
RANK = Evaluates(lambda op, operands: () if (shape := _shape(operands[0])) is None else [len(shape)])
METADATA = Evaluates(lambda op, operands: [None, None, *(_shape(operands[0]) or ())])


# Integers in buffers


def _load(op: Operation, operands: Operands) -> Operands:
    array, indices = operands[0], _integers(operands[1:])
    if isinstance(array, Array) and array.elements and indices is not None:
        return [array.elements.get(tuple(indices))]
    return ()


def _store(op: Operation, operands: Operands) -> Operands:
    array, indices = operands[1], _integers(operands[2:])
    if isinstance(array, Array) and array.elements is not None:
        if indices is None:
            array.elements.clear()
        else:
            array.elements[tuple(indices)] = _integer(operands[0])
    return ()


def _copy(op: Operation, operands: Operands) -> Operands:
    source, target = operands
    if isinstance(target, Array) and target.elements is not None and source is not target:
        target.elements.clear()
        target.elements.update((source.elements or {}) if isinstance(source, Array) else {})
    return ()


LOAD, STORE, COPY = Evaluates(_load), Evaluates(_store), Evaluates(_copy)
