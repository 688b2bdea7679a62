"""Builds views: of a box in a buffer, of its elements in another shape or order, or like those of another buffer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ir_opt.ir.affine import permutation_map
from ir_opt.ir.attributes import DYNAMIC, ArrayAttr, Attribute, IntegerArrayAttr, IntegerAttr
from ir_opt.ir.builder import build, inherit_origin
from ir_opt.ir.interfaces.structure import Retypes, Slices
from ir_opt.ir.layouts import layout_of, product, static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import I32, INDEX, Dimension, MemRefType
from ir_opt.ir.values import Value
from ir_opt.rewrite.maker import Maker

Mixed = Sequence[int | Value]


def can_be_sliced(buffer: Value) -> bool:
    """Its type tells its strides, which that of a subview, or of a transposed view, must give."""
    return isinstance(buffer.type, MemRefType) and layout_of(buffer.type) is not None


def subview(maker: Maker, source: Value, offsets: Mixed, sizes: Mixed, steps: Mixed) -> Value:
    """It drops no dimension. One of a subview is taken from the buffer behind that, where no arithmetic is needed."""
    seen: set[Operation] = set()  # Where ops come in any order, a view may be its own source.
    while (op := source.defining_op) and (slices := op.interface(Slices)) and (outer := slices.slice(op)):
        starts = [_sum(a, b) for a, b in zip(outer.offsets, offsets, strict=False)]
        if len(outer.kept) < len(outer.steps) or any(step != 1 for step in outer.steps) or None in starts:
            break
        if op in seen or not can_be_sliced(op.operands[0]):
            break
        seen.add(op)
        source, offsets = op.operands[0], [start or 0 for start in starts]
    if not any(offsets) and all(step == 1 for step in steps) and tuple(sizes) == tuple(static_shape(source)):
        return source
    lists = {"static_offsets": offsets, "static_sizes": sizes, "static_strides": steps}
    dynamic = [[entry for entry in entries if isinstance(entry, Value)] for entries in lists.values()]
    attributes: dict[str, Attribute] = {name: _static(entries) for name, entries in lists.items()}
    attributes[SEGMENTS] = IntegerArrayAttr([1, *map(len, dynamic)], I32)
    shape = [size if isinstance(size, int) else None for size in sizes]
    return _view(maker, "memref.subview", [source, *(v for values in dynamic for v in values)], shape, attributes)


def _sum(a: int | Value, b: int | Value) -> int | Value | None:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    return a if b == 0 else b if a == 0 else None


def measured(maker: Maker, buffer: Value, dimension: Value) -> Value:
    return maker.op("memref.dim", [buffer, dimension], [INDEX]).result


def rearranged(maker: Maker, model: Operation, source: Value, shape: Sequence[Dimension]) -> Value:
    """A view that merges, splits or permutes dimensions as the model does, of a source with other static sizes."""
    attributes = dict(model.attributes)
    if "static_output_shape" in attributes:
        given = model.prototype.attribute("static_output_shape", IntegerArrayAttr)  # It may know more than the type.
        sizes = (old if size is None else size for size, old in zip(shape, given, strict=True))
        attributes["static_output_shape"] = IntegerArrayAttr(sizes)
    return _view(maker, model.name, [source, *model.operands[1:]], shape, attributes)


def reshaped(maker: Maker, source: Value, shape: Sequence[Dimension]) -> Value:
    """Of a dense buffer with as many elements. If the shapes differ, both are static and neither is empty."""
    if tuple(shape) == tuple(old := static_shape(source)):
        return source
    if len(old) > 1:
        source = _view(maker, "memref.collapse_shape", [source], [product(old)], {"reassociation": _one_group(old)})
    if len(shape) > 1:
        attributes = {"reassociation": _one_group(shape), "static_output_shape": _static([n or 0 for n in shape])}
        source = _view(maker, "memref.expand_shape", [source], shape, attributes)
    return source


def transposed(maker: Maker, source: Value, order: Sequence[int]) -> Value:
    """The view whose dimension d is the source's `order[d]`."""
    if list(order) == sorted(order):
        return source
    shape = [static_shape(source)[d] for d in order]
    return _view(maker, "memref.transpose", [source], shape, {"permutation": permutation_map(order)})


def _one_group(shape: Sequence[Dimension]) -> Attribute:
    return ArrayAttr([ArrayAttr(map(IntegerAttr, range(len(shape))))])


def _static(entries: Mixed) -> Attribute:
    return IntegerArrayAttr(entry if isinstance(entry, int) else DYNAMIC for entry in entries)


def _view(
    maker: Maker, name: str, operands: list[Value], shape: Sequence[Dimension], attributes: Mapping[str, Attribute]
) -> Value:
    """The op itself says which layout its result has."""
    source = operands[0].type
    assert isinstance(source, MemRefType)
    op = build(name, operands, [MemRefType(shape, source.element_type, None, source.memory_space)], attributes)
    retypes = op.interface(Retypes)
    type = retypes and retypes.promised_type(op, source)
    assert type, f"no layout for a {name} of {source}"
    op.result.type, op.prototype = type, op.prototype.replace(result_types=[type])
    return maker.point.insert(inherit_origin(op, maker.origin)).result
