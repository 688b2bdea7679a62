"""Ops that view a buffer. A view must lie in its source, and be laid out as its type says."""

from math import prod

from differential.oracle.machine import Semantics
from differential.oracle.memory import Fault, View

OPS = Semantics()

_DYNAMIC = -(2**63)


def merged(static, dynamic):
    """Fills the gaps of `static` from an iterator."""
    return [next(dynamic) if entry in (None, _DYNAMIC) else entry for entry in static]


def _as_typed(op, view):
    """Compiled code takes from the type whatever that states."""
    type = op.result.type
    if type.shape is None:
        return [view]
    if any(size not in (None, actual) for size, actual in zip(type.shape, view.sizes, strict=True)):
        raise Fault("a view has another shape than its type")
    layout = type.layout or View(None, view.sizes)
    strides = zip(layout.strides, view.strides, view.sizes, strict=True)
    pairs = [(layout.offset, view.offset), *((stated, actual) for stated, actual, size in strides if size > 1)]
    if all(view.sizes) and any(stated not in (None, actual) for stated, actual in pairs):
        raise Fault("a view has another layout than its type")
    return [view]


@OPS("memref.cast")
def _cast(machine, op, view):
    return _as_typed(op, view)


def _groups(op):
    return [[dimension.value for dimension in group] for group in op.attributes["reassociation"]]


@OPS("memref.expand_shape")
def _expand(machine, op, view, *dynamic):
    sizes = merged(op.attributes["static_output_shape"].values, iter(dynamic))
    strides = [1] * len(sizes)
    for group, size, stride in zip(_groups(op), view.sizes, view.strides, strict=True):
        if prod(sizes[d] for d in group) != size:
            raise Fault("an expanded dimension has another size")
        for d in group:
            strides[d] = stride * prod(sizes[d + 1 : group[-1] + 1])
    return _as_typed(op, View(view.allocation, sizes, strides, view.offset))


@OPS("memref.collapse_shape")
def _collapse(machine, op, view):
    groups = _groups(op)
    sizes = [prod(view.sizes[d] for d in group) for group in groups]
    strides = [next((view.strides[d] for d in reversed(group) if view.sizes[d] > 1), 1) for group in groups]
    collapsed = View(view.allocation, sizes, strides, view.offset)
    if collapsed.positions() != view.positions():
        raise Fault("the collapsed dimensions are not contiguous")
    return _as_typed(op, collapsed)


@OPS("memref.transpose")
def _transpose(machine, op, view):
    order = [result.dimension for result in op.attributes["permutation"].results]
    sizes, strides = ([each[d] for d in order] for each in (view.sizes, view.strides))
    return _as_typed(op, View(view.allocation, sizes, strides, view.offset))


def _slice(op, dynamic):
    dynamic = iter(dynamic)
    return [merged(op.attributes[f"static_{name}"].values, dynamic) for name in ("offsets", "sizes", "strides")]


def _kept_dimensions(op):
    """A subview may drop dimensions of size 1."""
    wanted, kept = op.result.type.shape, []
    for d, size in enumerate(op.attributes["static_sizes"].values):
        if size != 1 or wanted[len(kept) : len(kept) + 1] == (1,):
            kept.append(d)
    return kept


@OPS("memref.subview")
def _subview(machine, op, view, *dynamic):
    offsets, sizes, steps = _slice(op, dynamic)
    for start, size, step, extent in zip(offsets, sizes, steps, view.sizes, strict=True):
        if size < 0 or (all(sizes) and not (0 <= start < extent and 0 <= start + (size - 1) * step < extent)):
            raise Fault("a subview reaches outside its source")
    offset = view.offset + sum(start * stride for start, stride in zip(offsets, view.strides, strict=True))
    kept = machine.program.once(_kept_dimensions, op)
    strides = [steps[d] * view.strides[d] for d in kept]
    return _as_typed(op, View(view.allocation, [sizes[d] for d in kept], strides, offset))


@OPS("memref.reinterpret_cast")
def _reinterpret(machine, op, view, *dynamic):
    (offset,), sizes, strides = _slice(op, dynamic)
    return [View(view.allocation, sizes, strides, offset)]


@OPS("memref.extract_strided_metadata")
def _metadata(machine, op, view):
    return [View(view.allocation, ()), view.offset, *view.sizes, *view.strides]
