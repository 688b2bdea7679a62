"""Builds the structured ops that take the place of others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr, Attribute, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import I32, INDEX, MemRefType, element_of
from ir_opt.ir.values import Value
from ir_opt.rewrite.maker import Maker


class Operand(NamedTuple):
    value: Value
    map: AffineMapAttr


def make_generic(
    maker: Maker, inputs: Sequence[Operand], outputs: Sequence[Operand], model: Structure, kept: dict[str, Attribute]
) -> Block:
    """With the loops of `model`. Returns its body, which has no ops yet."""
    operands = [*inputs, *outputs]
    kinds = ("reduction" if loop in model.reductions else "parallel" for loop in range(outputs[0].map.dimension_count))
    attributes = {
        **kept,
        "indexing_maps": ArrayAttr(map for _, map in operands),
        "iterator_types": ArrayAttr(Attribute(f"#linalg.iterator_type<{kind}>") for kind in kinds),
        SEGMENTS: IntegerArrayAttr([len(inputs), len(outputs)], I32),
    }
    generic = maker.op("linalg.generic", [value for value, _ in operands], attributes=attributes, regions=1)
    types = [element_of(value.type) if isinstance(value.type, MemRefType) else value.type for value, _ in operands]
    body = generic.regions[0].blocks.append(*types)
    for number, argument in enumerate(body.arguments):
        argument.name = "%in" if number < len(inputs) else "%out"
    return body


def body_of(op: Operation) -> Block:
    """Of an op that has a generic form. For one whose text leaves it out, it is a scratch copy."""
    if op.regions:
        return op.regions[0].blocks[0]
    from ir_opt.rewrite.equivalence import spell_out

    body = spell_out(op)[1].regions[0].blocks[0]
    for inner in body:
        inherit_origin(inner, op).prototype = inner.prototype.replace(spelling=None)
        for result in inner.results:
            result.name = None
    return body


def make_index(maker: Maker, constant: int, loop: int | None) -> Value:
    """The counter of a loop of the op around it, or else a constant."""
    if loop is None:
        return maker.index(constant)
    return maker.op("linalg.index", [], [INDEX], {"dim": IntegerAttr(loop)}).result


def value_outside(value: Value, holder: Operation, user: Operation) -> Value:
    """A value from outside an op, or a copy before `user` of a constant in it."""
    constant = value.defining_op
    if constant and holder in constant.ancestors():
        return InsertionPoint(user).insert(clone_operation(constant, IRMapping())).result
    return value
