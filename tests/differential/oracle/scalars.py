"""Arithmetic. An `i1` is 0 or 1, every other integer has 64 bits, and a vector is a tuple.

Floats round as an `f64` does, so a sum in another order has other bits. An `f32` is only ever stored and widened.
"""

import operator
import re
import struct
from ctypes import c_float
from fractions import Fraction
from math import copysign, isnan, nan, prod

from differential.oracle.machine import Semantics
from differential.oracle.memory import POISON, Fault

OPS = Semantics()

_PREDICATES = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge
_PREDICATES += tuple(lambda a, b, compare=compare: compare(a % 2**64, b % 2**64) for compare in _PREDICATES[2:])


def _strict(function):
    def apply(a, b):
        if a is POISON or b is POISON:
            return POISON
        return tuple(map(apply, a, b)) if type(a) is tuple else function(a, b)

    return apply


def _wrapping(function):
    return _strict(lambda a, b: (function(a, b) + 2**63) % 2**64 - 2**63)


def _dividing(function):
    def divide(a, b):
        if not b:
            raise Fault("division by zero")
        return function(a, b)

    return _wrapping(divide)


def _maximum(a, b):
    return nan if isnan(a) or isnan(b) else max(a, b, key=lambda value: (value, copysign(1, value)))


add = _wrapping(operator.add)
BINARY = {
    "arith.addi": add,
    "arith.subi": _wrapping(operator.sub),
    "arith.muli": _wrapping(operator.mul),
    "arith.andi": _wrapping(operator.and_),
    "arith.ori": _wrapping(operator.or_),
    "arith.xori": _wrapping(operator.xor),
    "arith.minsi": _strict(min),
    "arith.maxsi": _strict(max),
    "arith.floordivsi": _dividing(operator.floordiv),
    "arith.ceildivsi": _dividing(lambda a, b: -(-a // b)),
    "arith.divsi": _dividing(lambda a, b: int(Fraction(a, b))),
    "arith.remsi": _dividing(lambda a, b: a - b * int(Fraction(a, b))),
    "arith.divui": _dividing(lambda a, b: a % 2**64 // (b % 2**64)),
    "arith.remui": _dividing(lambda a, b: a % 2**64 % (b % 2**64)),
    "arith.addf": _strict(operator.add),
    "arith.subf": _strict(operator.sub),
    "arith.mulf": _strict(operator.mul),
    "arith.maximumf": _strict(_maximum),
}
OPS.update({name: lambda machine, op, a, b, apply=apply: [apply(a, b)] for name, apply in BINARY.items()})


def narrowed(value):
    return POISON if value is POISON else c_float(value).value


def bits(value):
    """Of a float, as a signed integer."""
    return struct.unpack("q", struct.pack("d", value))[0]


def _splat(attribute):
    number, shape = re.fullmatch(r"dense<(.*)> : vector<(.*)xf64>", str(attribute)).groups()
    return (float(number),) * prod(map(int, shape.split("x")))


@OPS("arith.constant")
def _constant(machine, op):
    value = op.attributes["value"]
    return [value.value if hasattr(value, "value") else machine.program.once(_splat, value)]


@OPS("arith.cmpi")
def _compare(machine, op, a, b):
    return [POISON if POISON in (a, b) else int(_PREDICATES[op.attributes["predicate"].value](a, b))]


@OPS("arith.select")
def _select(machine, op, condition, if_true, if_false):
    return [POISON if condition is POISON else if_true if condition else if_false]


@OPS("arith.index_cast arith.extui arith.extf llvm.inttoptr builtin.unrealized_conversion_cast")
def _convert(machine, op, value):
    return [value]


@OPS("arith.sitofp")
def _to_float(machine, op, value):
    return [POISON if value is POISON else float(value)]


@OPS("arith.truncf")
def _narrow(machine, op, value):
    return [narrowed(value)]
