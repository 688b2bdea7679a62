"""Where the elements of a view lie in its root buffer.

Model: `element = offset + sum(stride[d] * subscript[d])`, counted in a root whose own layout is the identity.
Invariant: a window is exact. It is read from the IR as it is now, so it is never stale.
Not tried: views that change the address or the element type, and roots with another layout.
"""

from __future__ import annotations

from typing import NamedTuple, cast

from ir_opt.analysis.access.polynomials import Size, symbol
from ir_opt.analysis.predicates import view_behind, views_behind
from ir_opt.ir.attributes import StridedLayoutAttr
from ir_opt.ir.effects import OpEffects
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.interfaces.scalars import SameAllocation
from ir_opt.ir.interfaces.structure import LinearIndex, Measures, Sized, Slices
from ir_opt.ir.operation import Operation
from ir_opt.ir.revision import memo, until_changed
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

# How many ops to look through for one size or subscript.
_DEEPEST = 8
# Behind more views than this, only the root is known.
_MOST_VIEWS = 64

_roots = memo(dict[Value, Value]())
"""Of every view that `root_of` has passed on its way, so that a long chain is walked once."""


class Window(NamedTuple):
    root: Value
    shape: tuple[Size, ...] | None
    is_whole: bool
    """It has each element of the root exactly once."""
    offset: Size = 0
    strides: tuple[Size, ...] | None = None
    """None if it is not known where its elements lie."""

    @property
    def is_dense(self) -> bool:
        """It is whole, and has the elements in the root's order."""
        return self.is_whole and self.shape is not None and self.strides == dense_strides(self.shape)


@until_changed
def root_of(value: Value) -> Value:
    """The buffer behind any number of views."""
    chain: dict[Value, None] = {}
    while value not in _roots and value not in chain:  # Where ops come in any order, a view may be its own source.
        chain[value] = None
        value = view.viewed if (view := view_behind(value)) and view.viewed else value
    root = _roots.get(value, value)
    for link in chain:
        _roots[link] = root
    return root


@until_changed
def window_of(value: Value) -> Window:
    views: list[OpEffects] = []
    while (view := view_behind(value)) and (source := view.viewed):
        if len(views) == _MOST_VIEWS:
            return Window(root_of(value), None, False)
        views.append(view)
        value = source
    shape = shape_of(value)
    is_plain = shape is not None and isinstance(value.type, MemRefType) and value.type.layout is None
    window = Window(value, shape, True, 0, dense_strides(shape) if is_plain and shape is not None else None)
    for effects in reversed(views):
        window = _through(window, effects.op.results[0], effects.is_whole_view)
    return window


def _through(source: Window, view: Value, is_whole_view: bool) -> Window:
    op, type, root, shape = view.defining_op, view.type, source.root.type, shape_of(view)
    unplaced = Window(source.root, shape, source.is_whole and is_whole_view)
    same = op.interface(SameAllocation) if op else None
    if not (op and same and same.keeps_address) or source.strides is None or shape is None:
        return unplaced
    if not isinstance(type, MemRefType) or not isinstance(root, MemRefType) or type.element_type != root.element_type:
        return unplaced
    if (slices := op.interface(Slices)) and (box := slices.slice(op)):
        moves = (index_of(start) * stride for start, stride in zip(box.offsets, source.strides, strict=True))
        strides = tuple(index_of(box.steps[d]) * source.strides[d] for d in box.kept)
        return unplaced._replace(offset=sum(moves, source.offset), strides=strides)
    layout = type.layout
    if layout is None:
        return unplaced._replace(strides=dense_strides(shape))
    if (
        not isinstance(layout, StridedLayoutAttr)
        or None in layout.strides
        or (layout.offset is None and not is_whole_view)
    ):
        return unplaced
    offset = source.offset if layout.offset is None else layout.offset
    return unplaced._replace(offset=offset, strides=tuple(stride or 0 for stride in layout.strides))


def is_injective(view: Value) -> bool:
    """No two of its elements are the same."""
    behind = views_behind(view)
    while not (window := window_of(view)).is_whole:
        effects = next(behind, None)
        if not effects or not effects.viewed or not (effects.is_whole_view or _is_plain_slice(effects.op)):
            return False
        view = effects.viewed
    return isinstance(window.root.type, MemRefType) and window.root.type.layout is None


def _is_plain_slice(op: Operation) -> bool:
    """Its steps are static, and none is 0."""
    slices = op.interface(Slices)
    box = slices.slice(op) if slices else None
    return box is not None and all(isinstance(step, int) and step for step in box.steps)


def dense_strides(shape: tuple[Size, ...]) -> tuple[Size, ...]:
    strides: list[Size] = [1] * len(shape)
    for d in range(len(shape) - 1, 0, -1):
        strides[d - 1] = strides[d] * shape[d]
    return tuple(strides)


def shape_of(buffer: Value) -> tuple[Size, ...] | None:
    shape = buffer.type.shape if isinstance(buffer.type, MemRefType) else None
    if shape is None or None not in shape:
        return cast("tuple[Size, ...] | None", shape)
    return tuple(_dynamic_size(buffer, d, 0) if size is None else size for d, size in enumerate(shape))


def size_source(buffer: Value, dimension: int) -> int | Value | tuple[Value, int]:
    """A number, an index value, or else the furthest buffer whose dimension is the same."""
    for _ in range(_DEEPEST):
        type, op = buffer.type, buffer.defining_op
        if not isinstance(type, MemRefType) or not type.shape or not 0 <= dimension < len(type.shape):
            break
        if (static := type.shape[dimension]) is not None:
            return static
        sized = op.interface(Sized) if op and op.results[0] is buffer and not op.is_opaque else None
        found = sized.size(op, dimension) if sized and op else None
        if isinstance(found, int | Value):
            return found
        if not isinstance(found, tuple):
            break
        buffer, dimension = found
    return buffer, dimension


def _dynamic_size(buffer: Value, dimension: int, depth: int) -> Size:
    source = size_source(buffer, dimension)
    return symbol(source) if isinstance(source, tuple) else index_of(source, depth + 1)


def index_of(value: Value | int, depth: int = 0) -> Size:
    if isinstance(value, int):
        return value
    if (constant := constant_of(value)) is not None:
        return constant
    op = value.defining_op
    if op and depth < _DEEPEST and not op.is_opaque:
        if op.implements(Measures) and (dimension := constant_of(op.operands[1])) is not None:
            return _dynamic_size(op.operands[0], dimension, depth)
        if (linear := op.interface(LinearIndex)) and (terms := linear.terms(op)) and len(terms[1]) <= _DEEPEST:
            return sum((index_of(operand, depth + 2) * factor for operand, factor in terms[1]), start=terms[0])
    return symbol(value)
