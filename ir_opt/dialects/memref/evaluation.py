"""The shapes of buffers and views, and the integers that buffers hold."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ir_opt.dialects.support.evaluation import (
    Operands,
    all_known,
    as_integer,
    integers_in,
)
from ir_opt.ir.attributes import DYNAMIC, ArrayAttr, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.interfaces.evaluation import Array, Evaluates, StaticValue
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension

Shape = Sequence[Dimension]


# Shapes


def _shaped(shape_of: Callable[[Operation, Operands], Shape | None]) -> Evaluates:
    def results(op: Operation, operands: Operands) -> Operands:
        shape = shape_of(op, operands)
        return () if shape is None else [Array(tuple(shape))]

    return Evaluates(results)


def _shape(known: StaticValue) -> Shape | None:
    return known.shape if isinstance(known, Array) else None


def _filled(shape: Shape, sizes: Sequence[int | None]) -> Shape:
    rest = iter(sizes)
    return [next(rest, None) if size in (None, DYNAMIC) else size for size in shape]


def sized_by(group: str) -> Evaluates:
    """The operands of `group` are the dynamic sizes of the result, in order."""
    return _shaped(lambda op, operands: _filled(static_shape(op.results[0]), integers_in(op, operands, group)))


def listed_in(group: str) -> Evaluates:
    """The list `static_<group>` gives every size, with a gap for each operand of `group`."""

    def shape_of(op: Operation, operands: Operands) -> Shape:
        listed = op.prototype.attribute(f"static_{group}", IntegerArrayAttr).values
        sizes, shape = integers_in(op, operands, group), static_shape(op.results[0])
        # A view of lower rank drops only sizes that are listed as 1.
        return _filled(listed if len(listed) == len(shape) else shape, sizes)

    return _shaped(shape_of)


def _collapsed(op: Operation, operands: Operands) -> Shape | None:
    source, shape = dict(enumerate(_shape(operands[0]) or ())), []
    for group in op.prototype.attribute("reassociation", ArrayAttr):
        members = group.items if isinstance(group, ArrayAttr) else [group]
        sizes = all_known([source.get(n.value) if isinstance(n, IntegerAttr) else None for n in members])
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
    array, indices = operands[0], all_known(operands[1:])
    if isinstance(array, Array) and array.elements and indices is not None:
        return [array.elements.get(tuple(indices))]
    return ()


def _store(op: Operation, operands: Operands) -> Operands:
    array, indices = operands[1], all_known(operands[2:])
    if isinstance(array, Array) and array.elements is not None:
        if indices is None:
            array.elements.clear()
        else:
            array.elements[tuple(indices)] = as_integer(operands[0])
    return ()


def _copy(op: Operation, operands: Operands) -> Operands:
    source, target = operands
    if isinstance(target, Array) and target.elements is not None and source is not target:
        target.elements.clear()
        target.elements.update((source.elements or {}) if isinstance(source, Array) else {})
    return ()


LOAD, STORE, COPY = Evaluates(_load), Evaluates(_store), Evaluates(_copy)
