"""Writes a plan as IR: its steps in their order, with storage assigned, and each group as loops over subviews.

Slices that look alike share one loop. One that does not, at a border or as the remainder, stands on its own, so every
size that was static stays static.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ir_opt.analysis.access.axes import Ratio, axis_in_source
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.builder import InsertionPoint, build, inherit_origin
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.interfaces.structure import LoopIndex, Slices
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import is_erased
from ir_opt.passes.fit.plans import Loop
from ir_opt.passes.fit.reading import BlockReading
from ir_opt.passes.fit.scratch import keep_scratch_outside
from ir_opt.passes.fit.spans import Span
from ir_opt.passes.fit.tasks import Access, Buffer, Life, Program, Task, levels, lives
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


Box = Mapping[int, Range]
"""For some loops of a task, or some dimensions of a buffer."""


class _Storage(NamedTuple):
    allocated: Value
    shaped: Value
    """The same, in the shape of its buffer."""
    box: Box
    """The part of the buffer that it holds."""


@dataclass
class _Scope:
    """The block itself, or one slice in it."""

    point: InsertionPoint
    room: int
    storage: ChainMap[Buffer, _Storage] = field(default_factory=ChainMap)
    made: ChainMap[Hashable, Value] = field(default_factory=ChainMap)
    turns: dict[Task, Box] = field(default_factory=dict)
    parts: dict[Buffer, Box] = field(default_factory=dict)


class BlockWriter:
    def __init__(self, reading: BlockReading, levels: Levels) -> None:
        self._reading, self._levels = reading, levels
        self._floating = dict(reading.floating)
        self._end = InsertionPoint(reading.block)

    def write(self, program: Program, steps: Sequence[Task | Loop], target: int) -> None:
        """Each op is moved or copied to the end of the block, and what then is left above is erased."""
        reading = self._reading
        self._steps(program, steps, _Scope(self._end, target))
        for op in (*reading.frees, *(task.op for task in reading.program.tasks if task.is_structured)):
            op.erase()
        for op in reversed(self._floating):
            if not op.result.users:
                op.erase()
        last = reading.program.tasks[-1].op
        for op in (op for op in self._floating if not is_erased(op)):  # Only other blocks use these.
            op.move_before(last)

    def _steps(self, program: Program, steps: Sequence[Task | Loop], scope: _Scope) -> None:
        found = lives(steps, program.sizes)
        heirs = {old: new for life in found for new, old in life.taken.items()}
        for step, life, (level, _) in zip(steps, found, levels(steps, found, program.sizes), strict=True):
            maker = Maker(scope.point, step.op if isinstance(step, Task) else step.group.members[0].task.op)
            self._allocate(life, heirs, scope, maker)
            if isinstance(step, Loop):
                self._loop(step, scope, scope.room - level, maker)
            else:
                self._task(step, scope, maker)
            for buffer in life.dying:
                if storage := scope.storage.get(buffer):
                    allocation = _maker_of(buffer).interface(Allocation)
                    free = allocation and allocation.build_free(storage.allocated)
                    assert free
                    scope.point.insert(free)

    # Storage

    def _allocate(self, life: Life, heirs: Mapping[Buffer, Buffer], scope: _Scope, maker: Maker) -> None:
        for buffer in life.born:
            owner = buffer
            while owner in heirs:
                owner = heirs[owner]
            model, box = _maker_of(buffer if owner.is_movable else owner), scope.parts.get(buffer, {})
            if not owner.is_movable:  # Its root is what other ops know it by.
                self._store(buffer, self._provide(model.result), scope, maker)
            elif all(part.size for part in box.values()):
                type = model.result.type
                assert isinstance(type, MemRefType)
                type = MemRefType(_shape_in(buffer, box), type.element_type)
                new = inherit_origin(build(model.name, model.operands, [type], model.attributes), model)
                new.result.name = model.result.name
                self._store(buffer, scope.point.insert(new).result, scope, maker)
        for buffer, old in life.taken.items():
            if buffer.is_movable and old in scope.storage:
                self._store(buffer, scope.storage[old].allocated, scope, maker)

    def _store(self, buffer: Buffer, allocated: Value, scope: _Scope, maker: Maker) -> None:
        box = scope.parts.get(buffer, {})
        key = allocated, (shape := _shape_in(buffer, box))
        if key not in scope.made:
            scope.made[key] = views.reshaped(maker, allocated, shape)
        scope.storage[buffer] = _Storage(allocated, scope.made[key], box)

    def _provide(self, value: Value) -> Value:
        """Moves the allocation and the views that it comes from to the end of the block."""
        chain, op = [], value.defining_op
        while op in self._floating and op:
            del self._floating[op]
            chain.append(op)
            op = op.operands[0].defining_op if op.operands else None
        for op in reversed(chain):
            op.move_to(self._reading.block, None)
        return value

    # Steps

    def _task(self, task: Task, scope: _Scope, maker: Maker) -> None:
        turns, mapping = scope.turns.get(task, {}), IRMapping()
        if not task.is_structured:
            for value in (access.value for access in task.accesses if access.value):
                self._provide(value)
            task.op.move_to(self._reading.block, None)
        elif all(each.size for each in turns.values()):
            parts = [(each, self._operand(each, turns, scope, maker)) for each in task.accesses if each.value]
            for access, part in parts:
                if access.number is None and access.value:
                    mapping.map(access.value, part)
            op = scope.point.insert(clone_operation(task.op, mapping))
            for access, part in parts:
                if access.number is not None:
                    op.operands[access.number] = part
            self._shift_counters(op, turns, scope, maker)

    def _shift_counters(self, op: Operation, turns: Box, scope: _Scope, maker: Maker) -> None:
        """A body that asks for its position gets that in the whole op."""
        for inner in list(op.walk()) if op.regions and turns else ():
            part = turns.get(index.loop(inner)) if (index := inner.interface(LoopIndex)) else None
            if part and (part.start or part.counter):
                start = self._start(part, scope, Maker.before(op))
                after = Maker(InsertionPoint.after(inner), inner)
                shifted = after.arithmetic(
                    "addi", inner.result, after.index(start) if isinstance(start, int) else start
                )
                assert shifted.defining_op
                inner.result.replace_all_uses_except(shifted, shifted.defining_op)

    def _loop(self, loop: Loop, scope: _Scope, room: int, maker: Maker) -> None:
        group, members = loop.group, loop.group.members[::-1]
        for task, _ in members:  # What is the same for all slices is made once.
            for access in task.accesses:
                if access.value and access.buffer not in group.scratch:
                    self._view_and_rest(access, scope.turns.get(task, {}), scope, maker)
        of_tasks = [(span, task.loops[span.along]) for task, span in members]
        of_buffers = [(span, buffer.shape[span.along] or 0) for buffer, span in group.scratch.items()]
        extents = dict.fromkeys([*of_tasks, *of_buffers])
        for ranges, run in groupby(range(loop.slices), lambda n: {each: _range(*each, loop, n) for each in extents}):
            numbers, counter, point = list(run), None, scope.point
            if len(numbers) > 1:
                body = maker.counted_loop(*(self._index(n, scope, maker) for n in (numbers[0], numbers[-1] + 1, 1)))
                counter, point = body.arguments[0], InsertionPoint.at_block_terminator(body)
            boxes = {each: {each[0].along: _placed(part, counter, numbers[0])} for each, part in ranges.items()}
            inner = _Scope(point, room, scope.storage.new_child(), scope.made.new_child())
            for sliced, (task, _), extent in zip(loop.body.tasks, members, of_tasks, strict=True):
                inner.turns[sliced] = {**scope.turns.get(task, {}), **boxes[extent]}
            for buffer, extent in zip(group.scratch, of_buffers, strict=True):
                inner.parts[buffer] = {**scope.parts.get(buffer, {}), **boxes[extent]}
            self._steps(loop.body, loop.steps, inner)
            if counter:
                keep_scratch_outside(point.block, room, self._levels)

    # Operands

    def _operand(self, access: Access, turns: Box, scope: _Scope, maker: Maker) -> Value:
        return self._part(*self._view_and_rest(access, turns, scope, maker), scope, maker)

    def _view_and_rest(self, access: Access, turns: Box, scope: _Scope, maker: Maker) -> tuple[Value, Box]:
        """The operand as far as its storage is cut down already, and the box that is still to be taken from it."""
        assert access.value and access.buffer.root
        storage = scope.storage[access.buffer] if access.buffer.is_movable else None
        held: dict[int, Range] = {}
        rest: dict[int, Range] = {}
        for loop in turns.keys() & access.cuts.keys():
            cut = access.cuts[loop]
            part = turns[loop].scaled(cut.step)
            is_held = storage and cut.axis and cut.axis.dimension in storage.box
            (held if is_held else rest)[cut.dimension] = part._replace(size=part.size + cut.overhang)
        if storage is None:
            return self._provide(access.value), rest
        return self._view(access.value, held, access.buffer.root, storage, scope, maker), rest

    def _view(self, view: Value, box: Box, root: Value, storage: _Storage, scope: _Scope, maker: Maker) -> Value:
        """A box of a view, made by the same ops from storage that holds only a part of its root."""
        op = view.defining_op
        if view is root or op is None:
            held = storage.box
            within = {
                d: Range(part.start - held[d].start, part.size, part.pace - held[d].pace, part.counter)
                for d, part in box.items()
            }
            return self._part(storage.shaped, within, scope, maker)
        key = view, storage.shaped, *box.items()
        if key not in scope.made:
            axes = [(axis, part) for d, part in box.items() if (axis := axis_in_source(op, d))]
            inner = {axis.dimension: part.scaled(axis.scale, axis.offset) for axis, part in axes}
            source = self._view(op.operands[0], inner, root, storage, scope, maker)
            scope.made[key] = _like(op, source, box, Maker(maker.point, op))
            scope.made[key].name = scope.made[key].name or view.name
        return scope.made[key]

    def _part(self, whole: Value, box: Box, scope: _Scope, maker: Maker) -> Value:
        key = whole, *sorted(box.items())
        if key not in scope.made:
            entries = {d: (self._start(part, scope, maker), part.size) for d, part in box.items()}
            scope.made[key] = views.part_of(maker, whole, entries)
        return scope.made[key]

    def _start(self, part: Range, scope: _Scope, maker: Maker) -> int | Value:
        if not part.counter or not part.pace:
            return part.start
        key = part.counter, part.pace, part.start
        if key not in scope.made:
            if part.start:
                scaled = self._start(part._replace(start=0), scope, maker)
                assert isinstance(scaled, Value)
                scope.made[key] = maker.arithmetic("addi", scaled, self._index(part.start, scope, maker))
            else:
                pace = part.pace
                scope.made[key] = (
                    part.counter
                    if pace == 1
                    else maker.arithmetic("muli", part.counter, self._index(pace, scope, maker))
                )
        return scope.made[key]

    def _index(self, number: int, scope: _Scope, maker: Maker) -> Value:
        """Each constant is made once, outside all new loops."""
        outermost = scope.made.maps[-1]
        if number not in outermost:
            around = maker.point.block.owner.ancestor_in(self._reading.block)
            is_inside = maker.point.block is not self._reading.block and around is not None
            outermost[number] = (Maker.before(around) if is_inside and around else maker).index(number)
        return outermost[number]


def _maker_of(buffer: Buffer) -> Operation:
    assert buffer.root and buffer.root.defining_op
    return buffer.root.defining_op


def _shape_in(buffer: Buffer, box: Box) -> tuple[int | None, ...]:
    return tuple(box[d].size if d in box else size for d, size in enumerate(buffer.shape))


def _range(span: Span, extent: int, loop: Loop, number: int) -> Range:
    """Of one slice, but moved back to where slice 0 would have it: equal for slices that can share a loop."""
    pace, shift = int(span.rate * loop.thickness), int(span.rate * loop.thickness * number)
    start = max(0, shift + span.low)
    stop = min(extent, min(shift + pace, int(span.rate * loop.group.turns)) + span.high)
    return Range(start - shift, stop - start, pace) if start < stop else Range(0, 0)


def _placed(part: Range, counter: Value | None, number: int) -> Range:
    return part._replace(counter=counter) if counter else Range(part.start + part.pace * number, part.size)


def _like(view: Operation, source: Value, box: Box, maker: Maker) -> Value:
    """The view, of a source that has been cut down to what the box needs."""
    if not box:
        mapping = IRMapping()
        mapping.map(view.operands[0], source)
        return maker.point.insert(clone_operation(view, mapping)).result
    shape = [box[d].size if d in box else size for d, size in enumerate(static_shape(view.result))]
    if not (slices := view.interface(Slices)) or not (old := slices.slice(view)):
        return views.rearranged(maker, view, source, shape)
    offsets = [0 if d in box else offset for d, offset in enumerate(old.offsets)]
    sizes = [box[d].size if d in box else size for d, size in enumerate(old.sizes)]
    return views.subview(maker, source, offsets, sizes, old.steps)
