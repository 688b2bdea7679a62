"""Makes the operands of a task for one slice, from whatever storage its buffers have there."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from ir_opt.analysis.access.axes import Ratio, axis_in_source
from ir_opt.analysis.access.windows import size_source
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces.structure import Slices
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension
from ir_opt.ir.values import Value
from ir_opt.passes.fit.tasks import Access, Buffer, Task
from ir_opt.rewrite import views
from ir_opt.rewrite.maker import Maker


class Range(NamedTuple):
    """It starts at `start + pace * counter`."""

    start: int
    size: int
    pace: int = 0
    counter: Value | None = None

    def scaled(self, scale: Ratio, offset: int = 0) -> Range:
        return Range(offset + int(self.start * scale), int(self.size * scale), int(self.pace * scale), self.counter)

    def within(self, outer: Range) -> Range:
        return Range(self.start - outer.start, self.size, self.pace - outer.pace, self.counter)


Box = Mapping[int, Range]
"""For some loops of a task, or some dimensions of a buffer. The others are whole."""


class Storage(NamedTuple):
    allocated: Value
    shaped: Value
    """The same, in the shape of its buffer."""
    box: Box
    """The part of the buffer that it holds."""


class Scope:
    """The block itself, or one slice in it. Each view and each subscript is made once."""

    def __init__(self, point: InsertionPoint, outer: Scope | None = None) -> None:
        self.point, self._outer = point, outer
        self.storage: ChainMap[Buffer, Storage] = outer.storage.new_child() if outer else ChainMap()
        self.turns: dict[Task, Box] = {}
        self.parts: dict[Buffer, Box] = {}
        """What the slice has of each task, and of each scratch buffer."""
        self.helpers: list[Operation | None] = outer.helpers if outer else []
        """All that was made on the way, of which some may have found no use."""
        self._made: ChainMap[Hashable, Value] = outer._made.new_child() if outer else ChainMap()

    def _once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._made:
            self._made[key] = make()
            self.helpers.append(self._made[key].defining_op)
        return self._made[key]

    def store(self, buffer: Buffer, allocated: Value, maker: Maker) -> None:
        shape = self.shape_of(buffer)
        shaped = self._once((allocated, "as", shape), lambda: views.reshaped(maker, allocated, shape))
        self.storage[buffer] = Storage(allocated, shaped, self.parts.get(buffer, {}))

    def shape_of(self, buffer: Buffer) -> tuple[Dimension, ...]:
        box = self.parts.get(buffer, {})
        return tuple(box[d].size if d in box else size for d, size in enumerate(buffer.shape))

    # Operands

    def operand(self, access: Access, turns: Box, maker: Maker) -> Value:
        return self._part(*self.view_and_rest(access, turns, maker), maker)

    def view_and_rest(self, access: Access, turns: Box, maker: Maker) -> tuple[Value, Box]:
        """The operand as far as its storage is cut down already, and the box that is still to be taken from it."""
        assert access.value
        storage = self.storage[access.buffer] if access.buffer.is_movable else None
        held: dict[int, Range] = {}
        rest: dict[int, Range] = {}
        for loop in turns.keys() & access.cuts.keys():
            cut = access.cuts[loop]
            part = turns[loop].scaled(cut.step)
            is_held = storage and cut.axis and cut.axis.dimension in storage.box
            (held if is_held else rest)[cut.dimension] = part._replace(size=part.size + cut.overhang)
        return self.view(access.value, held, access.buffer, maker) if storage else access.value, rest

    def view(self, view: Value, box: Box, buffer: Buffer, maker: Maker) -> Value:
        """A box of a view, made by the same ops from storage that may hold only a part of its root."""
        storage, op = self.storage[buffer], view.defining_op
        if view is buffer.root or op is None:
            return self._part(storage.shaped, {d: part.within(storage.box[d]) for d, part in box.items()}, maker)
        axes = [(axis, part) for d, part in box.items() if (axis := axis_in_source(op, d))]
        of_source = {axis.dimension: part.scaled(axis.scale, axis.offset) for axis, part in axes}
        source = self.view(op.operands[0], of_source, buffer, maker)
        return self._once((op, source, *box.items()), lambda: _like(op, source, box, Maker(maker.point, op)))

    def _part(self, whole: Value, box: Box, maker: Maker) -> Value:
        shape = static_shape(whole)
        starts = [self.start_of(box[d], maker) if d in box else 0 for d in range(len(shape))]
        if not any(starts) and all(part.size == shape[d] for d, part in box.items()):
            return whole
        sizes = [box[d].size if d in box else self._size(whole, d, maker) for d in range(len(shape))]
        return self._once(
            (whole, *starts, *sizes), lambda: views.subview(maker, whole, starts, sizes, [1] * len(shape))
        )

    def _size(self, whole: Value, dimension: int, maker: Maker) -> int | Value:
        """A buffer that is asked for its size must stay whole in a later run, so that is the last resort."""
        if (size := static_shape(whole)[dimension]) is not None:
            return size
        if isinstance(known := size_source(whole, dimension), Value):
            return known
        return self._once(
            (whole, "size", dimension), lambda: views.measured(maker, whole, self.index(dimension, maker))
        )

    # Subscripts

    def start_of(self, part: Range, maker: Maker) -> int | Value:
        if part.counter is None or not part.pace:
            return part.start
        scaled = part.counter if part.pace == 1 else self._apply("muli", part.counter, part.pace, maker)
        return self._apply("addi", scaled, part.start, maker) if part.start else scaled

    def _apply(self, kind: str, value: Value, number: int, maker: Maker) -> Value:
        return self._once((kind, value, number), lambda: maker.arithmetic(kind, value, self.index(number, maker)))

    def index(self, number: int, maker: Maker) -> Value:
        """Constants stand outside all new loops."""
        if self._outer is None:
            return self._once(number, lambda: maker.index(number))
        is_loop = self.point.block is not self._outer.point.block
        return self._outer.index(number, Maker.before(self.point.block.owner) if is_loop else maker)


def _like(view: Operation, source: Value, box: Box, maker: Maker) -> Value:
    """The view, of a source that has been cut down to what the box needs."""
    if not box:
        mapping = IRMapping()
        mapping.map(view.operands[0], source)
        return maker.point.insert(clone_operation(view, mapping)).result
    if not (slices := view.interface(Slices)) or not (old := slices.slice(view)):
        shape = [box[d].size if d in box else size for d, size in enumerate(static_shape(view.result))]
        return views.rearranged(maker, view, source, shape)
    offsets = [0 if d in box else offset for d, offset in enumerate(old.offsets)]
    sizes = [box[d].size if d in box else size for d, size in enumerate(old.sizes)]
    return views.subview(maker, source, offsets, sizes, old.steps)
