"""What affine maps compute, and how often an affine loop runs."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.dialects.support.counters import Bound, Bounds, parallel_counts
from ir_opt.dialects.support.evaluation import (
    Operands,
    all_known,
    as_signed,
    integers_in,
    trips,
)
from ir_opt.dialects.support.structure import per_prototype
from ir_opt.ir.affine import AffineExpr, AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr, IntegerAttr
from ir_opt.ir.interfaces.evaluation import Bounded, Evaluates, Range, TripCount, linear_range
from ir_opt.ir.interfaces.scalars import Counter, Counts, Element, Subscripts
from ir_opt.ir.interfaces.structure import LinearIndex
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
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


def _linear(map: AffineMapAttr, expression: AffineExpr) -> tuple[int, list[tuple[int, int]]] | None:
    """A constant, and the position and coefficient of each input that counts."""
    if (linear := expression.linear) is None:
        return None
    first = {"d": 0, "s": map.dimension_count}
    return linear[0], [(first[name[0]] + int(name[1:]), factor) for name, factor in linear[1].items()]


def _simple_bounds(map: AffineMapAttr, inputs: Sequence[Value]) -> list[Bound]:
    def bound(expression: AffineExpr) -> Bound:
        match _linear(map, expression):
            case int(constant), []:
                return constant
            case 0, [(int(position), 1)]:
                return inputs[position]
        return None

    return [bound(expression) for expression in map.results]


def _bounds_of_parallel(op: Operation) -> Bounds | None:
    lower, upper, steps = map(op.prototype.attributes.get, ("lowerBoundsMap", "upperBoundsMap", "steps"))
    if not (isinstance(lower, AffineMapAttr) and isinstance(upper, AffineMapAttr) and isinstance(steps, ArrayAttr)):
        return None
    split = lower.dimension_count + lower.symbol_count
    if split + upper.dimension_count + upper.symbol_count != len(op.operands):
        return None
    integers = [step.value if isinstance(step, IntegerAttr) else None for step in steps]
    return _simple_bounds(lower, op.operands[:split]), _simple_bounds(upper, op.operands[split:]), integers


@per_prototype
def _linear_form(apply: Prototype) -> tuple[int, list[tuple[int, int]]] | None:
    map = apply.attributes.get("map")
    return _linear(map, map.results[0]) if isinstance(map, AffineMapAttr) and len(map.results) == 1 else None


def _terms(op: Operation) -> tuple[int, list[tuple[Value, int]]] | None:
    form = _linear_form(op.prototype)
    return form and (form[0], [(op.operands[position], factor) for position, factor in form[1]])


def _range_of_minimum(op: Operation, operands: Sequence[Range]) -> Range | None:
    map = op.prototype.attribute("map", AffineMapAttr)
    forms = [_linear(map, expression) for expression in map.results]
    ranges = [form and linear_range(form[0], [(operands[n], factor) for n, factor in form[1]]) for form in forms]
    known = [each if each and each[0] >= -(2**63) and each[1] < 2**63 else (-(2**63), 2**63 - 1) for each in ranges]
    return (min(least for least, _ in known), min(most for _, most in known)) if known else None


def _element(op: Operation) -> Element | None:
    if op.is_opaque:
        return None
    stored = None if op.results else op.operands[0]
    return Element(op.group("memref")[0], op.group("indices"), op.prototype.attribute("map", AffineMapAttr), stored)


AFFINE_COUNTS = Counts(_counters, is_affine=True)
PARALLEL_COUNTS = parallel_counts(_bounds_of_parallel)._replace(is_affine=True)
LINEAR, SUBSCRIPTS = LinearIndex(_terms), Subscripts(_element)
AFFINE, AFFINE_TRIPS = Evaluates(_affine), TripCount(_affine_trips)
MINIMUM = Bounded(_range_of_minimum)
