"""What the types of memref ops must satisfy. Only what every MLIR version rejects is a fault here."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import DYNAMIC, ArrayAttr, IntegerArrayAttr, IntegerAttr, StridedLayoutAttr
from ir_opt.ir.layouts import layout_of, product
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import Dimension, MemRefType, may_be_equal


def allocation(op: Prototype) -> str | None:
    type = op.type("memref", MemRefType)
    sizes, expected = len(op.groups["sizes"]), (type.shape or ()).count(None)
    if sizes != expected:
        return f"incorrect number of dynamic sizes, has {sizes}, expected {expected}"
    alignment = op.attributes.get("alignment")
    if alignment and not (isinstance(alignment, IntegerAttr) and alignment.value >= 0):
        return "attribute 'alignment' failed to satisfy constraint: integer attribute whose value is positive"
    symbols, expected = len(op.groups["symbols"]), 0
    if isinstance(type.layout, AffineMapAttr):
        expected = 0 if type.layout.is_identity else type.layout.symbol_count
    elif isinstance(type.layout, StridedLayoutAttr):
        expected = (*type.layout.strides, type.layout.offset).count(None)
    elif type.layout:
        return None
    if symbols != expected:
        return f"symbol operand count does not equal memref symbol count: expected {expected}, got {symbols}"
    return None


def reallocation(op: Prototype) -> str | None:
    result = op.type("result", MemRefType)
    if (result.element_count is None) != bool(op.groups["size"]):
        return f"{'unnecessary' if op.groups['size'] else 'missing'} dimension operand for result type '{result}'"
    return _same_elements(op)


def indices(op: Prototype) -> str | None:
    rank, count = op.type("memref", MemRefType).rank, len(op.groups["indices"])
    if rank == count:
        return None
    if "value" in op.groups:
        return "store index operand count not equal to memref rank"
    return f"incorrect number of indices for load, expected {rank} but got {count}"


def copy(op: Prototype) -> str | None:
    source, target = op.type("source", MemRefType), op.type("target", MemRefType)
    if not may_be_equal(source.element_type, target.element_type):
        return "requires the same element type for all operands"
    return "requires the same shape for all operands" if _differ(source.shape, target.shape) else None


def cast(op: Prototype) -> str | None:
    source, result = op.type("source", MemRefType), op.type("result", MemRefType)
    changes_space = op.definition.name == "memref.cast" and _spaces_differ(source, result)
    if changes_space or _differ(source.shape, result.shape) or _same_elements(op) or _layouts_differ(source, result):
        return f"operand type '{source}' and result type '{result}' are cast incompatible"
    return None


def subview(op: Prototype) -> str | None:
    source, result = op.type("source", MemRefType), op.type("result", MemRefType)
    offsets, sizes, strides = lists = [static_entries(op, noun) for noun in ("offsets", "sizes", "strides")]
    for noun, listed in zip(("offset", "size", "stride"), lists, strict=True):
        if len(listed) != source.rank:
            return f"expected {source.rank} {noun} values, got {len(listed)}"
    if fault := _dynamic_entries(op) or _same_elements(op):
        return fault
    if _spaces_differ(source, result):
        return f"different memory spaces specified for base memref type '{source}' and subview memref type '{result}'"
    if [size for size in sizes if size != 1] != [size for size in result.shape or () if size != 1]:
        return f"result type '{result}' does not have the sizes of the slice (mismatch of result sizes)"
    outer, inner = layout_of(source), layout_of(result)
    if outer and inner:
        moved = [product([offset, step]) for offset, step in zip(offsets, outer[1:], strict=True)]
        start = None if outer[0] is None or None in moved else outer[0] + sum(filter(None, moved))
        steps = [product([a, b]) for a, b, size in zip(strides, outer[1:], sizes, strict=True) if size != 1]
        stated = [step for step, size in zip(inner[1:], result.shape or (), strict=True) if size != 1]
        if _differ([start, *steps], [inner[0], *stated]) or (start is None and result.layout is None):
            expected = StridedLayoutAttr(steps, start)
            return f"result type '{result}' does not have the layout {expected} (mismatch of result layout)"
    return None


def reinterpretation(op: Prototype) -> str | None:
    result = op.type("result", MemRefType)
    if _differ(static_entries(op, "sizes"), result.shape):
        return f"result type '{result}' does not have the given sizes"
    return _dynamic_entries(op) or _same_elements(op)


def transposition(op: Prototype) -> str | None:
    source, result = op.type("source", MemRefType), op.type("result", MemRefType)
    map, shape = op.attribute("permutation", AffineMapAttr), source.shape or ()
    if not map.is_permutation:
        return "expected a permutation map"
    order = [expression.dimension or 0 for expression in map.results]
    if len(order) != len(shape):
        return "expected a permutation map of same rank as the input"
    if _differ([shape[n] for n in order], result.shape):
        return f"result type '{result}' does not have the permuted sizes of '{source}'"
    return _same_elements(op)


def collapse(op: Prototype) -> str | None:
    return _regrouping(op, op.type("source", MemRefType), op.type("result", MemRefType))


def expansion(op: Prototype) -> str | None:
    return _dynamic_entries(op) or _regrouping(op, op.type("result", MemRefType), op.type("source", MemRefType))


def _regrouping(op: Prototype, expanded: MemRefType, collapsed: MemRefType) -> str | None:
    groups = op.attribute("reassociation", ArrayAttr).items
    if len(groups) != collapsed.rank:
        return f"invalid number of reassociation groups: found {len(groups)}, expected {collapsed.rank}"
    sizes, end = expanded.shape or (), 0
    for group, size in zip(groups, collapsed.shape or (), strict=True):
        listed = group.items if isinstance(group, ArrayAttr) else ()
        members = [member.value if isinstance(member, IntegerAttr) else None for member in listed]
        start, end = end, end + len(members)
        if not members or members != list(range(start, end)) or end > len(sizes):
            return "reassociation indices must be contiguous"
        if _differ([size], [total := product(sizes[start:end])]):
            return f"collapsed dim size ({size}) must equal reassociation group size ({total})"
    if groups and end != len(sizes):
        return f"expanded rank ({len(sizes)}) inconsistent with number of reassociation indices ({end})"
    return _same_elements(op)


def static_entries(op: Prototype, noun: str) -> list[Dimension]:
    return [None if n == DYNAMIC else n for n in op.attribute(f"static_{noun}", IntegerArrayAttr).values]


def _dynamic_entries(op: Prototype) -> str | None:
    """Each `static_x` list has a gap for each operand of the group `x`."""
    for name, group in op.groups.items():
        if f"static_{name}" in op.definition.required and (gaps := static_entries(op, name).count(None)) != len(group):
            return f"expected {gaps} dynamic values in 'static_{name}'"
    return None


def _same_elements(op: Prototype) -> str | None:
    source, result = op.type("source", MemRefType), op.type("result", MemRefType)
    if may_be_equal(source.element_type, result.element_type):
        return None
    return f"different element types specified for source type '{source}' and result memref type '{result}'"


def _differ(a: Sequence[Dimension] | None, b: Sequence[Dimension] | None) -> bool:
    """Certainly, whatever the dynamic entries turn out to be."""
    if a is None or b is None:
        return False
    return len(a) != len(b) or any(x != y and None not in (x, y) for x, y in zip(a, b, strict=True))


def _spaces_differ(a: MemRefType, b: MemRefType) -> bool:
    if a.memory_space is None or b.memory_space is None:
        return a.memory_space is not b.memory_space
    return isinstance(a.memory_space, IntegerAttr) and a.memory_space != b.memory_space


def _layouts_differ(a: MemRefType, b: MemRefType) -> bool:
    """The stride of a dimension of size 1 is never used."""
    first, second = layout_of(a), layout_of(b)
    if first is None or second is None:
        return False
    used = [True, *(1 not in sizes for sizes in zip(a.shape or (), b.shape or (), strict=True))]
    return _differ([n if matters else None for n, matters in zip(first, used, strict=True)], second)
