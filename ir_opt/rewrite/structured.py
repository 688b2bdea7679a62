"""Builds the structured ops and views that take the place of others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ir_opt.ir import revision
from ir_opt.ir.affine import AffineMapAttr, permutation_map
from ir_opt.ir.attributes import ArrayAttr, Attribute, IntegerArrayAttr, IntegerAttr, StridedLayoutAttr
from ir_opt.ir.blocks import Block
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.scalars import Subscripts
from ir_opt.ir.interfaces.structure import Retypes, Structure, Structured
from ir_opt.ir.layouts import layout_of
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


def can_transpose(source: Value) -> bool:
    return isinstance(source.type, MemRefType) and layout_of(source.type) is not None


def transposed(maker: Maker, source: Value, order: Sequence[int]) -> Value:
    """The view whose dimension d is the source's `order[d]`."""
    type = source.type
    if list(order) == sorted(order) or not isinstance(type, MemRefType):
        return source
    (offset, *strides), shape = layout_of(type) or [], type.shape or ()
    layout = StridedLayoutAttr([strides[d] for d in order], offset)
    result = MemRefType([shape[d] for d in order], type.element_type, layout, type.memory_space)
    return maker.op("memref.transpose", [source], [result], {"permutation": permutation_map(order)}).result


def can_retarget(value: Value, type: MemRefType, spared: Sequence[Operation] = ()) -> bool:
    """Whether all that uses a buffer could use one of the same shape and another layout."""
    return all(new is not None for _, new in _new_types(value, type, spared))


def retarget(value: Value, replacement: Value) -> None:
    assert isinstance(replacement.type, MemRefType)
    changes = list(_new_types(value, replacement.type, ())) if value.type != replacement.type else []
    value.replace_all_uses_with(replacement)
    for view, type in changes:
        assert type
        _retype(view, type)


def _new_types(
    value: Value, type: MemRefType, spared: Sequence[Operation]
) -> Iterator[tuple[Value, MemRefType | None]]:
    """Of the views that change with it. None stands for a user that cannot follow."""
    pending = [(value, type)]
    for old, new in pending:
        for user in (user for user in old.users if user not in spared):
            if not _is_unused_view(user, spared) and not _takes_any_layout(user):
                retypes = None if user.is_opaque else user.interface(Retypes)
                found = retypes.result_type(user, new) if retypes and user.operands[0] is old else None
                yield user.results[0] if found else old, found
                pending += [(user.results[0], found)] if found else []


def _is_unused_view(op: Operation, spared: Sequence[Operation]) -> bool:
    """It serves only ops that are about to go, and so will go too."""
    effects = effects_of(op) if spared else None
    return bool(effects and effects.is_pure_view and all(user in spared for r in op.results for user in r.users))


def _takes_any_layout(op: Operation) -> bool:
    if op.is_opaque or "alignment" in op.attributes:
        return False
    structured, subscripts = op.interface(Structured), op.interface(Subscripts)
    described = (structured and structured.structure(op)) or (subscripts and subscripts.element(op))
    return bool(described and described.takes_any_layout)


def _retype(view: Value, type: MemRefType) -> None:
    op = view.defining_op
    assert op
    view.type = type
    op.prototype = op.prototype.replace(result_types=[result.type for result in op.results])
    for user in view.users:
        stated = zip(user.operands, user.prototype.operand_types, strict=True)
        user.prototype = user.prototype.replace(operand_types=[type if v is view else old for v, old in stated])
    revision.advance()
