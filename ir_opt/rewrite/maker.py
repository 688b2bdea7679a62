"""Makes the few upstream ops that passes add to a program, so that no pass spells an op's name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from ir_opt.ir.affine import AffineMapAttr, linear_expression
from ir_opt.ir.attributes import (
    UNIT,
    Attribute,
    IntegerArrayAttr,
    IntegerAttr,
    StridedLayoutAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import InsertionPoint, add_regions, build, inherit_origin
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import I1, I32, INDEX, MemRefType, Type
from ir_opt.ir.values import Value

Flag = bool | Value
"""A truth value, which needs no op while it is known."""

HEAP = Allocation(free="memref.dealloc")
"""What a function's result is freed with, unless its allocation says otherwise."""


class Maker:
    """New ops go to `point`, and take the location of `origin`."""

    def __init__(self, point: InsertionPoint, origin: Operation) -> None:
        self.point = point
        self.origin = origin

    @staticmethod
    def before(op: Operation) -> Maker:
        return Maker(InsertionPoint(op), op)

    def op(
        self,
        name: str,
        operands: Sequence[Value] = (),
        results: Sequence[Type] = (),
        attributes: Mapping[str, Attribute] | None = None,
        regions: int = 0,
    ) -> Operation:
        op = inherit_origin(build(name, operands, results, attributes), self.origin)
        add_regions(op, [Region() for _ in range(regions)])
        return self.point.insert(op)

    def inside(self, block: Block) -> Maker:
        return Maker(InsertionPoint(block), self.origin)

    def index(self, number: int) -> Value:
        constant = self.op("arith.constant", [], [INDEX], {"value": IntegerAttr(number, INDEX)}).result
        constant.name = f"%c{number}" if number >= 0 else None
        return constant

    def linear(self, constant: int, terms: Mapping[Value, int], is_affine: bool = False) -> Value:
        """The constant plus a multiple of each value. A subscript of an affine op must be made by an affine one."""
        if not constant and list(terms.values()) == [1]:
            return next(iter(terms))
        if is_affine and terms:
            map = AffineMapAttr(len(terms), 0, [linear_expression(constant, dict(enumerate(terms.values())))])
            return self.op("affine.apply", list(terms), [INDEX], {"map": map}).result
        parts = [v if n == 1 else self.arithmetic("muli", v, self.index(n)) for v, n in terms.items()]
        parts += [self.index(constant)] if constant or not parts else []
        return reduce(partial(self.arithmetic, "addi"), parts)

    def arithmetic(self, kind: str, a: Value, b: Value) -> Value:
        return self.op(f"arith.{kind}", [a, b], [a.type]).result

    # Truth values

    def value(self, flag: Flag) -> Value:
        if isinstance(flag, Value):
            return flag
        constant = self.op("arith.constant", [], [I1], {"value": IntegerAttr(flag, I1)}).result
        constant.name = f"%{str(flag).lower()}"
        return constant

    def negation(self, flag: Flag) -> Flag:
        return not flag if isinstance(flag, bool) else self.op("arith.xori", [flag, self.value(True)], [I1]).result

    def both(self, a: Flag, b: Flag) -> Flag:
        if isinstance(a, bool) or isinstance(b, bool):
            return (a and b) if isinstance(a, bool) else (b and a)
        return a if a is b else self.op("arith.andi", [a, b], [I1]).result

    def either(self, a: Flag, b: Flag) -> Flag:
        if isinstance(a, bool) or isinstance(b, bool):
            return (a or b) if isinstance(a, bool) else (b or a)
        return a if a is b else self.op("arith.ori", [a, b], [I1]).result

    def choice(self, condition: Flag, if_true: Flag, if_false: Flag) -> Flag:
        if isinstance(condition, bool) or if_true is if_false:
            return if_true if condition else if_false
        if isinstance(if_false, bool):
            return self.either(self.negation(condition), if_true) if if_false else self.both(condition, if_true)
        if isinstance(if_true, bool):
            return self.either(condition, if_false) if if_true else self.both(self.negation(condition), if_false)
        return self.op("arith.select", [condition, if_true, if_false], [I1]).result

    # Buffers

    def address(self, buffer: Value) -> Value:
        return self.op("memref.extract_aligned_pointer_as_index", [buffer], [INDEX]).result

    def are_equal(self, a: Value, b: Value) -> Value:
        return self.op("arith.cmpi", [a, b], [I1], {"predicate": IntegerAttr(0)}).result

    def is_at_least(self, a: Value, b: Value) -> Value:
        return self.op("arith.cmpi", [a, b], [I1], {"predicate": IntegerAttr(5)}).result

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.op("arith.select", [condition, if_true, if_false], [if_true.type]).result

    def allocate(self, type: MemRefType, alignment: int) -> Value:
        """Of a static shape."""
        attributes = {"alignment": IntegerAttr(alignment), SEGMENTS: IntegerArrayAttr([0, 0], I32)}
        return self.op("memref.alloc", [], [type], attributes).result

    def free(self, buffer: Value) -> None:
        self.op("memref.dealloc", [buffer])

    def uninitialized_global(self, name: str, type: MemRefType, alignment: int) -> None:
        symbol = {"sym_name": StringAttr(name), "sym_visibility": StringAttr("private")}
        contents = {"type": TypeAttr(type), "initial_value": UNIT, "alignment": IntegerAttr(alignment)}
        self.op("memref.global", attributes={**symbol, **contents})

    def get_global(self, name: str, type: MemRefType) -> Value:
        return self.op("memref.get_global", [], [type], {"name": SymbolRefAttr(name)}).result

    def view(
        self, bytes: Value, offset: int, sizes: Sequence[Value], type: MemRefType, attributes: Mapping[str, Attribute]
    ) -> Value:
        return self.op("memref.view", [bytes, self.index(offset), *sizes], [type], attributes).result

    def cast(self, buffer: Value, type: Type) -> Value:
        return buffer if buffer.type == type else self.op("memref.cast", [buffer], [type]).result

    def dimension(self, buffer: Value, number: int) -> Value:
        return self.op("memref.dim", [buffer, self.index(number)], [INDEX]).result

    def copy(self, source: Value, target: Value) -> None:
        self.op("memref.copy", [source, target])

    def base_of(self, view: Value) -> Value:
        """The whole allocation, which is what a free must be given."""
        type = view.type
        if not isinstance(type, MemRefType) or type.rank is None:
            return view
        base = MemRefType((), type.element_type, None, type.memory_space)
        return self.op("memref.extract_strided_metadata", [view], [base, *[INDEX] * (1 + 2 * type.rank)]).results[0]

    def copy_unless(self, is_owned: Flag, buffer: Value) -> Value:
        if isinstance(is_owned, bool):
            return buffer if is_owned else self.op("bufferization.clone", [buffer], [buffer.type]).result
        branch = self.op("scf.if", [is_owned], [buffer.type], regions=2)
        for region, is_taken in zip(branch.regions, (True, False), strict=True):
            arm = self.inside(region.blocks.append())
            arm.op("scf.yield", [arm.copy_unless(is_taken, buffer)])
        return branch.result

    # Control

    def counted_loop(self, lower: Value, upper: Value, step: Value) -> Block:
        """Returns its body, which has its terminator."""
        body = self.op("scf.for", [lower, upper, step], regions=1).regions[0].blocks.append(INDEX)
        body.arguments[0].name = "%slice"
        self.inside(body).op("scf.yield")
        return body

    def require(self, condition: Value, message: str) -> None:
        self.op("cf.assert", [condition], attributes={"msg": StringAttr(message)})

    def only_if(self, condition: Value | bool) -> Maker:
        """For ops that must run only under a condition, which is not known to be false."""
        if isinstance(condition, bool):
            return self
        body = self.op("scf.if", [condition], regions=2).regions[0].blocks.append()
        return Maker(InsertionPoint(self.inside(body).op("scf.yield")), self.origin)


def can_copy(type: Type) -> bool:
    """Whether a new buffer can have this type."""
    if not isinstance(type, MemRefType) or type.layout is None:
        return isinstance(type, MemRefType)
    layout = type.layout
    return (
        isinstance(layout, StridedLayoutAttr)
        and not layout.offset
        and set(layout.strides[:-1]) <= {None}
        and layout.strides[-1:] in ((), (1,), (None,))
    )


def split_edge(jump: Operation, number: int, passed: Sequence[Value]) -> Operation:
    """Puts a block on the way to one successor, and returns the new jump at its end."""
    assert jump.block
    target = jump.successors[number]
    block = jump.block.create_after(*(value.type for value in passed))
    onward = Maker(InsertionPoint(block), jump).op("cf.br", block.arguments)
    onward.successors = (target,)
    jump.successors = (*jump.successors[:number], block, *jump.successors[number + 1 :])
    return onward
