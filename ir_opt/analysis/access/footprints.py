"""Which elements of a root buffer one use touches, each time that some op around it runs.

Model: `element = offset + sum(stride[loop] * counter[loop])`, with `counter[loop] < size[loop]`. The loops are those
of a structured op, the lanes of a vector, and the counted loops between the use and the op around it.
Invariant: with `terms`, the use touches no other element; if it `is_certain`, it touches each of those. Without, it may
touch any.
Not tried: subscripts that are not linear, such as those of a gather.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.analysis.access.maps import linear_form
from ir_opt.analysis.access.polynomials import Size, product, split_off, symbols_in
from ir_opt.analysis.access.windows import Window, dense_strides, index_of, shape_of, window_of
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.ir.affine import AffineExpr, AffineMapAttr
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.scalars import Counter, Counts, Element, Subscripts
from ir_opt.ir.interfaces.structure import Structure, Structured
from ir_opt.ir.lazy import cached_property
from ir_opt.ir.operation import Operation
from ir_opt.ir.revision import until_changed
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

MANY_OPERANDS = 64
"""An op with more is taken to do the worst to each, since asking it about each would take quadratic time."""


Loop = tuple[Operation | None, int]
"""An op and the number of its loop; for a lane, None and its number from the end."""


class Term(NamedTuple):
    loop: Loop
    stride: Size
    size: Size

    @property
    def moves(self) -> bool:
        """Its loop may reach more than one element."""
        return self.stride != 0 and self.size != 1


class Pattern(NamedTuple):
    offset: Size
    terms: tuple[Term, ...]
    """Every loop, outermost first. One that does not move the element has stride 0."""
    element_count: Size
    """Of the root."""
    is_certain: bool
    is_placed: bool
    """False if the elements are those of a whole view that has them in an unknown order."""


@dataclass(eq=False)
class Footprint:
    top: Operation
    user: Operation
    """`top` itself, or an op in it."""
    number: int
    reads: bool
    writes: bool
    structure: Structure | None = None
    element: Element | None = None
    is_declared_whole: bool = False

    @property
    def value(self) -> Value:
        return self.user.operands[self.number]

    @property
    def map(self) -> AffineMapAttr | None:
        """From the loops of a structured op to this operand's subscripts."""
        return self.structure.maps[self.number] if self.structure else None

    def has_elements_like(self, other: Footprint) -> bool:
        """A view may show the same bytes as another type."""
        a, b = self.value.type, other.value.type
        return isinstance(a, MemRefType) and isinstance(b, MemRefType) and a.element_type == b.element_type

    @cached_property
    def window(self) -> Window:
        return window_of(self.value)

    @property
    def turn(self) -> tuple[float, ...]:
        """Sorts the uses in one op as they run within an iteration. An op reads, runs its regions, and then writes."""
        path, op = [-math.inf if self.reads else math.inf], self.user
        while op is not self.top and op.parent:
            path.append(op.order)
            op = op.parent
        return tuple(reversed(path))

    @cached_property
    def pattern(self) -> Pattern | None:
        window = self.window
        if window.shape is None or (window.strides is None and not window.is_whole):
            return None
        strides = dense_strides(window.shape) if window.strides is None else window.strides
        own = self._own_loops(window.shape, strides)
        is_own_order = window.strides is None or window.is_dense
        root_shape = window.shape if is_own_order else shape_of(window.root)
        if own is None or root_shape is None:
            return None
        offset, terms = own
        is_placed = window.strides is not None
        pattern = Pattern(window.offset + offset, terms, product(root_shape), is_certain=True, is_placed=is_placed)
        return pattern if self.user is self.top else self._in_loops(pattern)

    def _own_loops(self, shape: Sequence[Size], strides: Sequence[Size]) -> tuple[Size, tuple[Term, ...]] | None:
        if self.structure:
            return _structured(self.user, self.structure, self.number, shape, strides)
        if self.element:
            return _subscripted(self.element, strides)
        whole = tuple(
            Term((self.user, d), stride, size) for d, (stride, size) in enumerate(zip(strides, shape, strict=True))
        )
        return (0, whole) if self.is_declared_whole else None

    def _in_loops(self, pattern: Pattern) -> Pattern | None:
        offset, terms, op, is_certain = pattern.offset, list(pattern.terms), self.user, True
        while op is not self.top:
            block, parent = op.block, op.parent
            if block is None or parent is None:
                return None
            op, counts = parent, parent.interface(Counts)
            counters = counts.counters(op) if counts and len(block.region.blocks) == 1 else None
            is_certain &= counters is not None
            for number, counter in reversed(list(enumerate(counters or ()))):
                if (extent := _extent(counter)) is None:
                    return None
                lower, step, size = extent
                factor, offset = split_off(offset, counter.value)
                offset += factor * lower
                terms.insert(0, Term((op, number), factor * step, size))
        sizes = [offset, *(size for term in terms for size in (term.stride, term.size))]
        if any(is_inside(name, self.top) for size in sizes for name in symbols_in(size)):
            return None
        return pattern._replace(offset=offset, terms=tuple(terms), is_certain=is_certain)


def footprints_of(top: Operation, user: Operation, numbers: Sequence[int], calls: CallSummaries) -> list[Footprint]:
    """For some operands of a user. One that it only looks at has none."""
    if len(user.operands) > MANY_OPERANDS:
        return [Footprint(top, user, number, True, True) for number in numbers]
    if structure := structure_of(user):
        outputs, accumulated = structure.outputs, structure.accumulated
        return [Footprint(top, user, n, n not in outputs or n in accumulated, n in outputs, structure) for n in numbers]
    if (subscripts := user.interface(Subscripts)) and (element := subscripts.element(user)):
        is_store = element.stored is not None
        numbers = [n for n in numbers if user.operands[n] is element.buffer]
        return [Footprint(top, user, number, not is_store, is_store, element=element) for number in numbers]
    effects = effects_of(user)
    if effects is None:
        written = calls.written_by(user)
        return [Footprint(top, user, number, True, user.operands[number] in written) for number in numbers]
    read, changed, whole = effects.read_operands, effects.written_operands, effects.overwritten_operands
    found = [(n, n in read and n not in whole, n in changed) for n in numbers]
    return [Footprint(top, user, n, r, w, is_declared_whole=n in whole) for n, r, w in found if r or w]


@until_changed
def structure_of(op: Operation) -> Structure | None:
    structured = op.interface(Structured)
    return structured.structure(op) if structured and len(op.operands) <= MANY_OPERANDS else None


def loop_sizes(op: Operation, structure: Structure) -> list[Size | None]:
    """A static size goes before a dynamic one that must equal it."""
    maps = [(map, value) for map, value in zip(structure.maps, op.operands, strict=True) if map]
    sizes: list[Size | None] = [None] * (maps[0][0].dimension_count if maps else 0)
    for map, value in maps:
        for expression, size in zip(map.results, shape_of(value) or (), strict=False):
            if (loop := expression.dimension) is not None and not isinstance(sizes[loop], int):
                sizes[loop] = size
    return sizes


def _structured(
    op: Operation, structure: Structure, number: int, shape: Sequence[Size], strides: Sequence[Size]
) -> tuple[Size, tuple[Term, ...]] | None:
    map = structure.maps[number]
    if map is None or len(map.results) != len(shape):
        return None
    offset: Size = 0
    steps: list[Size] = [0] * map.dimension_count
    sizes: list[Size | None] = [None] * map.dimension_count
    for expression, stride, size in zip(map.results, strides, shape, strict=True):
        if (loop := expression.dimension) is not None:
            steps[loop], sizes[loop] = steps[loop] + stride, size
            continue
        if (linear := linear_form(expression)) is None:
            return None
        offset += stride * linear.constant
        for loop, factor in linear.factors.items():
            steps[loop] += stride * factor
    if None in sizes:
        sizes = [other if size is None else size for size, other in zip(sizes, loop_sizes(op, structure), strict=True)]
    terms = [
        Term((op, n), step, size) for n, (step, size) in enumerate(zip(steps, sizes, strict=True)) if size is not None
    ]
    return (offset, tuple(terms)) if len(terms) == len(sizes) else None


def _subscripted(element: Element, strides: Sequence[Size]) -> tuple[Size, tuple[Term, ...]] | None:
    indices, map = [index_of(index) for index in element.indices], element.map
    subscripts = [_applied(each, indices, map.dimension_count) for each in map.results] if map else list(indices)
    known = [subscript for subscript in subscripts if subscript is not None]
    type, lanes = element.buffer.type, element.lanes
    if len(known) != len(strides) or len(lanes) > len(strides) or not isinstance(type, MemRefType):
        return None
    terms = tuple(Term((None, d), strides[d], lanes[d]) for d in range(-len(lanes), 0))
    return sum((subscript * stride for subscript, stride in zip(known, strides, strict=True)), start=0), terms


def _applied(expression: AffineExpr, inputs: Sequence[Size], dimension_count: int) -> Size | None:
    if (linear := expression.linear) is None:
        return None
    (constant, factors), first = linear, {"d": 0, "s": dimension_count}
    return sum((inputs[first[name[0]] + int(name[1:])] * factor for name, factor in factors.items()), start=constant)


def _extent(counter: Counter) -> tuple[Size, int, Size] | None:
    """Its first value, its step, and how many values it takes."""
    if counter.lower is None or counter.upper is None:
        return None
    lower, upper, step = index_of(counter.lower), index_of(counter.upper), index_of(counter.step)
    if not isinstance(step, int) or step < 1:
        return None
    span = upper - lower
    if isinstance(span, int):
        return lower, step, max(0, -(-span // step))
    return (lower, step, span) if step == 1 else None


def is_inside(name: Hashable, top: Operation) -> bool:
    """Of a value, or of the symbol for one of its sizes."""
    value = name[0] if isinstance(name, tuple) else name
    block = value.block if isinstance(value, Value) else None
    return block is not None and top in block.owner.ancestors()
