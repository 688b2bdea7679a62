"""What affine maps compute, and how often an affine loop runs."""

from __future__ import annotations

from ir_opt.dialects.support.evaluation import (
    Operands,
    all_known,
    as_signed,
    integers_in,
    trips,
)
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.interfaces.evaluation import Evaluates, TripCount
from ir_opt.ir.interfaces.scalars import Counter, Counts
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


def _applied(op: Operation, attribute: str, inputs: Operands) -> list[int] | None:
    map, integers = op.prototype.attribute(attribute, AffineMapAttr), all_known(inputs)
    if integers is None:
        return None
    dimensions, symbols = integers[: map.dimension_count], integers[map.dimension_count :]
    try:
        return [as_signed(expression.evaluate(dimensions, symbols), 64) for expression in map.results]
    except ZeroDivisionError:
        return None


def _affine(op: Operation, operands: Operands) -> Operands:
    results = _applied(op, "map", operands)
    return [max(results) if op.name == "affine.max" else min(results)] if results else ()


def _affine_trips(op: Operation, operands: Operands) -> int | None:
    lower, upper = (_applied(op, f"{bound}BoundMap", integers_in(op, operands, bound)) for bound in ("lower", "upper"))
    step = op.prototype.attribute("step", IntegerAttr).value
    return trips(max(lower), min(upper), step) if lower and upper else None


def _bound(op: Operation, which: str) -> Value | int | None:
    map, operands = op.prototype.attribute(f"{which}BoundMap", AffineMapAttr), op.group(which)
    if len(map.results) == 1 and not operands:
        return map.results[0].evaluate((), ())
    return operands[0] if len(operands) == 1 and [e.text for e in map.results] in (["s0"], ["d0"]) else None


def _counters(op: Operation) -> list[Counter]:
    step = op.prototype.attribute("step", IntegerAttr).value
    return [Counter(op.regions[0].blocks[0].arguments[0], _bound(op, "lower"), _bound(op, "upper"), step)]


AFFINE_COUNTS = Counts(_counters)
AFFINE, AFFINE_TRIPS = Evaluates(_affine), TripCount(_affine_trips)
