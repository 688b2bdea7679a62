"""Which elements views select, which types they have, and where the sizes of buffers come from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from ir_opt.dialects.memref.checks import static_entries
from ir_opt.dialects.support.structure import per_prototype
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr, IntegerAttr, StridedLayoutAttr
from ir_opt.ir.interfaces.structure import Permutes, Regroups, Retypes, Sized, Slice, Slices
from ir_opt.ir.layouts import layout_of, product, static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import Dimension, MemRefType
from ir_opt.ir.values import Value

Layout = Sequence[Dimension]
"""The offset, and then the strides."""
Size = int | Value | tuple[Value, int] | None


def _shape(type: object) -> Sequence[Dimension]:
    return (type.shape if isinstance(type, MemRefType) else None) or ()


def _mixed(op: Operation, group: str) -> list[int | Value]:
    values = iter(op.group(group))
    return [next(values) if entry is None else entry for entry in static_entries(op.prototype, group)]


@per_prototype
def _kept(subview: Prototype) -> tuple[int, ...] | None:
    """Where several dimensions of size 1 could be the dropped one, each choice selects the same elements."""
    shape = _shape(subview.result_types[0])
    kept: list[int] = []
    for dimension, size in reversed(list(enumerate(static_entries(subview, "sizes")))):
        if len(kept) < len(shape) and size == shape[-1 - len(kept)]:
            kept.append(dimension)
        elif size != 1:
            return None
    return tuple(reversed(kept)) if len(kept) == len(shape) else None


@per_prototype
def _groups(op: Prototype) -> list[list[int]]:
    groups = (group for group in op.attribute("reassociation", ArrayAttr) if isinstance(group, ArrayAttr))
    return [[member.value for member in group if isinstance(member, IntegerAttr)] for group in groups]


def _permutation(transpose: Prototype) -> list[int]:
    return [expression.dimension or 0 for expression in transpose.attribute("permutation", AffineMapAttr).results]


def _is_readable(op: Operation) -> bool:
    return not op.is_opaque and not op.prototype.fault


def _slice(op: Operation) -> Slice | None:
    kept = _kept(op.prototype) if _is_readable(op) else None
    return None if kept is None else Slice(_mixed(op, "offsets"), _mixed(op, "sizes"), _mixed(op, "strides"), kept)


SLICES = Slices(_slice)
MERGES = Regroups(lambda op: _groups(op.prototype) if _is_readable(op) else None, splits=False)
SPLITS = MERGES._replace(splits=True)
PERMUTES = Permutes(lambda op: _permutation(op.prototype) if _is_readable(op) else None)


# Types


def _sliced(op: Prototype, layout: Layout) -> Layout | None:
    (offset, *strides), kept = layout, _kept(op)
    if kept is None:
        return None
    moves = [offset, *map(product, zip(static_entries(op, "offsets"), strides, strict=True))]
    steps = list(map(product, zip(static_entries(op, "strides"), strides, strict=True)))
    remaining = [steps[n] for n in kept]
    if not _is_recognized(static_entries(op, "sizes"), steps, remaining):
        return None
    return [None if None in moves else sum(filter(None, moves)), *remaining]


def _is_recognized(sizes: Sequence[Dimension], strides: Sequence[Dimension], remaining: list[Dimension]) -> bool:
    """MLIR takes the dropped dimensions to be the first of size 1 that have the missing strides, and may be wrong."""
    missing, found = Counter(strides) - Counter(remaining), []
    for size, stride in zip(sizes, strides, strict=True):
        if size == 1 and missing[stride]:
            missing[stride] -= 1
        else:
            found.append(stride)
    return found == remaining


def _collapsed(op: Prototype, layout: Layout) -> Layout | None:
    shape, strides = _shape(op.operand_types[0]), layout[1:]
    for group in _groups(op):
        for outer, inner in pairwise(n for n in group if shape[n] != 1):
            if strides[outer] is None or strides[outer] != product([strides[inner], shape[inner]]):
                return None
    return _merged(op, layout)


def _merged(op: Prototype, layout: Layout) -> Layout:
    shape, (offset, *strides) = _shape(op.operand_types[0]), layout
    collapsed = [offset]
    for group in _groups(op):
        moving = [n for n in group if shape[n] != 1] or group[:1]
        # A dynamic size may be 1, and then MLIR takes the stride of the dimension before it.
        is_settled = shape[moving[-1]] is not None or moving[-1] == group[0]
        collapsed.append(strides[moving[-1]] if is_settled else None)
    return collapsed


def _expanded(op: Prototype, layout: Layout) -> Layout:
    shape, (offset, *strides) = _shape(op.result_types[0]), layout
    pairs = zip(_groups(op), strides, strict=True)
    expanded = [product([stride, *shape[n + 1 : group[-1] + 1]]) for group, stride in pairs for n in group]
    return [offset, *(expanded or [1] * len(shape))]


def _transposed(op: Prototype, layout: Layout) -> Layout:
    return [layout[0], *(layout[1 + n] for n in _permutation(op))]


def _retypes(result_layout: Callable[[Prototype, Layout], Layout | None], keeps_identity: bool = False) -> Retypes:
    def result_type(op: Operation, source: MemRefType) -> MemRefType | None:
        if op.is_opaque or (layout := layout_of(source)) is None:
            return None
        shape = _shape(op.prototype.result_types[0])
        # To MLIR, `strided<[1]>` is the identity too.
        if keeps_identity and (source.layout is None or layout == [0, 1]):
            return MemRefType(shape, source.element_type, None, source.memory_space)
        if (new := result_layout(op.prototype, layout)) is None:
            return None
        return MemRefType(shape, source.element_type, StridedLayoutAttr(new[1:], new[0]), source.memory_space)

    return Retypes(result_type, result_type)


SLICED_TYPE, TRANSPOSED_TYPE = _retypes(_sliced), _retypes(_transposed)
EXPANDED_TYPE, _MERGED_TYPE = _retypes(_expanded, keeps_identity=True), _retypes(_merged, keeps_identity=True)
COLLAPSED_TYPE = _retypes(_collapsed, keeps_identity=True)._replace(promised_type=_MERGED_TYPE.result_type)


# Sizes


def _sized(dynamic_size: Callable[[Operation, int], Size]) -> Sized:
    def size(op: Operation, dimension: int) -> Size:
        shape = static_shape(op.results[0]) if op.results and _is_readable(op) else ()
        if not 0 <= dimension < len(shape):
            return None
        return dynamic_size(op, dimension) if shape[dimension] is None else shape[dimension]

    return Sized(size)


def _of_source(op: Operation, dimension: int) -> Size:
    shape = _shape(op.prototype.operand_types[0])
    if dimension >= len(shape):
        return None
    return (op.operands[0], dimension) if shape[dimension] is None else shape[dimension]


def _allocated_size(op: Operation, dimension: int) -> Size:
    return op.group("sizes")[static_shape(op.results[0])[:dimension].count(None)]


def _sliced_size(op: Operation, dimension: int) -> Size:
    kept = _kept(op.prototype)
    return None if kept is None else _mixed(op, "sizes")[kept[dimension]]


def _expanded_size(op: Operation, dimension: int) -> Size:
    sizes = _mixed(op, "output_shape")
    return sizes[dimension] if len(sizes) == len(static_shape(op.results[0])) else None


def _collapsed_size(op: Operation, dimension: int) -> Size:
    shape = _shape(op.prototype.operand_types[0])
    factors = [n for n in _groups(op.prototype)[dimension] if shape[n] != 1]
    return _of_source(op, factors[0]) if len(factors) == 1 else None


ALLOCATED_SIZE, SAME_SIZE, SLICED_SIZE = _sized(_allocated_size), _sized(_of_source), _sized(_sliced_size)
COLLAPSED_SIZE, EXPANDED_SIZE = _sized(_collapsed_size), _sized(_expanded_size)
TRANSPOSED_SIZE = _sized(lambda op, dimension: _of_source(op, _permutation(op.prototype)[dimension]))
