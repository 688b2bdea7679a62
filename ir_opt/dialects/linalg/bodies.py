"""The scalar bodies that named linalg ops stand for, which only their generic form shows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import I1, FloatType, IntegerType, Type, element_of
from ir_opt.syntax.generic import ImplicitRegion
from ir_opt.syntax.writer import OpWriter, Piece, Unprintable

_Scalar = tuple[str, Type]

# For floats, for signed integers and for i1.
_BINARY = {
    "add": ("arith.addf", "arith.addi", "arith.ori"),
    "sum": ("arith.addf", "arith.addi", "arith.ori"),
    "sub": ("arith.subf", "arith.subi", None),
    "mul": ("arith.mulf", "arith.muli", "arith.andi"),
    "div": ("arith.divf", "arith.divsi", None),
    "div_unsigned": (None, "arith.divui", None),
    "max": ("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min": ("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": (None, "arith.maxui", "arith.maxui"),
    "min_unsigned": (None, "arith.minui", "arith.minui"),
    "powf": ("math.powf", None, None),
}
_UNARY = {name: f"math.{name}" for name in "ceil erf exp floor log round rsqrt sqrt tanh".split()}
_UNARY |= {"abs": "math.absf", "negf": "arith.negf"}


class _Body:
    def __init__(self, prototype: Prototype) -> None:
        self.op_name = prototype.definition.name.partition(".")[2]
        cast = prototype.attributes.get("cast") if "cast" in prototype.definition.properties else None
        self.is_unsigned = "cast_unsigned" in str(cast) or self.op_name.endswith("_unsigned")
        types = map(element_of, prototype.operand_types)
        # No printer of MLIR puts a `$` in a name, so these hide none of the program's.
        self.arguments = [(f"%$in{number}", type) for number, type in enumerate(types)]
        self.lines = [f"^bb0({', '.join(f'{name}: {type}' for name, type in self.arguments)}):"]

    def emit(self, op: str | None, operands: Sequence[_Scalar], type: Type | None) -> _Scalar:
        if op is None:
            raise Unprintable
        name = f"%${len(self.lines)}"
        call = f'"{op}"({", ".join(n for n, _ in operands)}) : ({", ".join(str(t) for _, t in operands)})'
        self.lines.append(f"  {name} = {call} -> {type}" if type else f"  {call} -> ()")
        return name, type or I1

    def binary(self, function: str, a: _Scalar, b: _Scalar) -> _Scalar:
        if not isinstance(a[1], FloatType | IntegerType) or a[1] != b[1]:
            raise Unprintable
        return self.emit(_BINARY[function][0 if isinstance(a[1], FloatType) else 1 + (a[1] == I1)], [a, b], a[1])

    def converted(self, input: int) -> _Scalar:
        """To the type of the output."""
        value, target = self.arguments[input], self.arguments[-1][1]
        sign = "u" if self.is_unsigned else "s"
        match value[1], target:
            case source, _ if source == target:
                return value
            case IntegerType(width=a), IntegerType(width=b) if a != b:
                return self.emit(f"arith.ext{sign}i" if a < b else "arith.trunci", [value], target)
            case FloatType(width=a), FloatType(width=b) if a != b:
                return self.emit("arith.extf" if a < b else "arith.truncf", [value], target)
            case IntegerType(), FloatType():
                return self.emit(f"arith.{sign}itofp", [value], target)
            case FloatType(), IntegerType():
                return self.emit(f"arith.fpto{sign}i", [value], target)
        raise Unprintable


class _Text:
    """Of the body that yields what `compute` gives."""

    def __init__(self, compute: Callable[[_Body], _Scalar]) -> None:
        self.compute = compute

    def of(self, prototype: Prototype) -> Sequence[Piece] | None:
        body = _Body(prototype)
        try:
            body.emit("linalg.yield", [self.compute(body)], None)
        except Unprintable:
            return None
        return [f"\n{line}" for line in body.lines]

    def __call__(self, writer: OpWriter) -> Sequence[Piece] | None:
        return self.of(writer.prototype)


def _yielding(compute: Callable[[_Body], _Scalar]) -> ImplicitRegion:
    return ImplicitRegion(_Text(compute))


def is_known(op: Prototype) -> bool:
    """Whether the body that the op's name stands for can be printed."""
    region = op.definition.get(ImplicitRegion)
    return region is not None and isinstance(region.text, _Text) and region.text.of(op) is not None


def _quantized(body: _Body) -> _Scalar:
    """Inputs 2 and 3 are the zero points of inputs 0 and 1."""
    left, right = (body.binary("sub", body.converted(input), body.converted(input + 2)) for input in (0, 1))
    return body.binary("add", body.arguments[4], body.binary("mul", left, right))


def _by_name(body: _Body) -> _Scalar:
    first = body.arguments[0]
    if body.op_name in _BINARY:
        return body.binary(body.op_name, first, body.arguments[1])
    if body.op_name == "square":
        return body.binary("mul", first, first)
    return body.emit(_UNARY.get(body.op_name), [first], first[1])


FIRST_INPUT = _yielding(lambda body: body.converted(0))
BY_NAME = _yielding(_by_name)
MULTIPLY_ADD = _yielding(
    lambda body: body.binary("add", body.arguments[2], body.binary("mul", body.converted(0), body.converted(1)))
)
QUANTIZED = _yielding(_quantized)
POOL = _yielding(lambda body: body.binary(body.op_name.split("_", 2)[2], body.arguments[2], body.converted(0)))
UNKNOWN = ImplicitRegion(lambda writer: None)
"""Then the op stays in its custom form."""
