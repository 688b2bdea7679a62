"""Writes a plan as IR: its steps in their order, with storage assigned, and each group as loops over subviews.

Slices that look alike share one loop. One that does not, at a border or as the remainder, stands on its own, so every
size that was static stays static.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

from ir_opt.analysis.flow.order import ops_in
from ir_opt.ir.builder import InsertionPoint, build, inherit_origin
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.interfaces.structure import LoopIndex
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension, MemRefType, element_of
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_unused, is_erased
from ir_opt.passes.fit.blocks import BlockPlan
from ir_opt.passes.fit.plans import Loop
from ir_opt.passes.fit.reading import BlockReading
from ir_opt.passes.fit.scopes import Box, Range, Scope
from ir_opt.passes.fit.scratch import keep_scratch_outside
from ir_opt.passes.fit.spans import Span
from ir_opt.passes.fit.tasks import Buffer, Life, Program, Task, levels, lives
from ir_opt.rewrite import views
from ir_opt.rewrite.maker import Maker


def write(plans: Sequence[BlockPlan]) -> None:
    """Inner blocks go first, since an outer one may replace what they name. Until then, all that it names must stay."""
    leftovers = []
    for plan in reversed(plans):
        leftovers += BlockWriter(plan.reading).write(plan.program, plan.steps, plan.target)
    erase_unused(leftovers)


class BlockWriter:
    def __init__(self, reading: BlockReading) -> None:
        self._reading = reading
        self._floating = dict(reading.floating)
        self._replaced: dict[Operation, Value] = {}
        """The allocations that come to lie in a buffer that was handed in."""

    def write(self, program: Program, steps: Sequence[Task | Loop], target: int) -> list[Operation | None]:
        """Each op is moved or copied to the end of the block, and what is then left above is erased.

        Returns the views and subscripts that may have no use.
        """
        reading, scope = self._reading, Scope(InsertionPoint(self._reading.block))
        self._steps(program, steps, scope, target)
        for op in (*reading.frees, *(task.op for task in reading.program.tasks if task.is_structured)):
            op.erase()
        for op in reversed(self._floating):
            if not op.result.users:
                op.erase()
        for op in (op for op in self._floating if not is_erased(op)):  # Only other blocks use these.
            op.move_before(reading.program.tasks[-1].op)
        for allocation, storage in self._replaced.items():
            allocation.result.replace_all_uses_with(storage)
            allocation.erase()
        return [*scope.helpers, *reading.floating]

    def _steps(self, program: Program, steps: Sequence[Task | Loop], scope: Scope, room: int) -> None:
        found = lives(steps, program.sizes)
        heirs = {old: new for life in found for new, old in life.taken.items()}
        for step, life, (level, _) in zip(steps, found, levels(steps, found, program.sizes), strict=True):
            maker = Maker(scope.point, step.op if isinstance(step, Task) else step.group.members[0].task.op)
            self._allocate(life, heirs, scope, maker)
            if isinstance(step, Loop):
                self._loop(step, scope, room - level, maker)
            else:
                self._task(step, scope, maker)
            for buffer in (buffer for buffer in life.dying if buffer in scope.storage):
                scope.point.insert(free_of(scope.storage[buffer].allocated, buffer.allocation))

    def _allocate(self, life: Life, heirs: Mapping[Buffer, Buffer], scope: Scope, maker: Maker) -> None:
        for buffer in life.born:
            owner, shape = buffer, scope.shape_of(buffer)  # The owner has the storage last.
            while owner in heirs:
                owner = heirs[owner]
            if buffer.is_handed_in and buffer.root:
                scope.store(buffer, buffer.root, maker)
                if owner is not buffer and not owner.is_movable:
                    self._replaced[owner.allocation] = views.reshaped(maker, buffer.root, owner.shape)
            elif not owner.is_movable:  # Other ops know it by its root.
                scope.store(buffer, self._provide(owner.allocation.result), maker)
            elif 0 not in shape:  # A slice may need nothing of a part of a concatenation.
                scope.store(buffer, scope.point.insert(allocate_like(buffer.allocation, shape)).result, maker)
        for buffer, old in life.taken.items():
            if buffer.is_movable and old in scope.storage:
                scope.store(buffer, scope.storage[old].allocated, maker)

    def _provide(self, value: Value) -> Value:
        """Moves the allocation and the views that it comes from to the end of the block."""
        chain, op = [], value.defining_op
        while op and op in self._floating:
            del self._floating[op]
            chain.append(op)
            op = op.operands[0].defining_op if op.operands else None
        for op in reversed(chain):
            op.move_to(self._reading.block, None)
        return value

    def _provide_for(self, task: Task) -> None:
        for access in task.accesses:
            if access.value and not access.buffer.is_movable:
                self._provide(access.value)

    def _task(self, task: Task, scope: Scope, maker: Maker) -> None:
        self._provide_for(task)
        turns = scope.turns.get(task, {})
        if task.op is self._reading.block.owner:  # It only stands for a buffer that is handed in.
            return
        if not task.is_structured:
            task.op.move_to(self._reading.block, None)
        elif all(part.size for part in turns.values()):
            copy_of_slice(task, turns, scope, maker)

    def _loop(self, loop: Loop, scope: Scope, room: int, maker: Maker) -> None:
        group, members = loop.group, loop.group.members[::-1]
        for task, _ in members:  # What is the same for all slices is made before them.
            self._provide_for(task)
            for access in task.accesses:
                if access.value and access.buffer not in group.scratch:
                    scope.view_and_rest(access, scope.turns.get(task, {}), maker)
        of_tasks = [(span, task.loops[span.along]) for task, span in members]
        of_buffers = [(span, buffer.shape[span.along] or 0) for buffer, span in group.scratch.items()]
        extents = dict.fromkeys([*of_tasks, *of_buffers])

        def ranges_in(number: int) -> dict[tuple[Span, int], Range]:
            return {(span, extent): _range(span, extent, loop, number) for span, extent in extents}

        for ranges, run in groupby(range(loop.slices), ranges_in):
            numbers, counter, inner = list(run), None, Scope(scope.point, scope)
            if len(numbers) > 1:
                body = maker.counted_loop(*(scope.index(n, maker) for n in (numbers[0], numbers[-1] + 1, 1)))
                counter, inner.point = body.arguments[0], InsertionPoint.at_block_terminator(body)
            boxes = {
                (span, extent): {span.along: _placed(part, counter, numbers[0])}
                for (span, extent), part in ranges.items()
            }
            for sliced, (task, _), extent in zip(loop.body.tasks, members, of_tasks, strict=True):
                inner.turns[sliced] = {**scope.turns.get(task, {}), **boxes[extent]}
            for buffer, extent in zip(group.scratch, of_buffers, strict=True):
                inner.parts[buffer] = {**scope.parts.get(buffer, {}), **boxes[extent]}
            self._steps(loop.body, loop.steps, inner, room)
            if counter:
                keep_scratch_outside(inner.point.block, room, self._reading.levels)


def allocate_like(model: Operation, shape: Sequence[Dimension]) -> Operation:
    """With the same dynamic sizes. It is in no block."""
    type = MemRefType(shape, element_of(model.result.type))
    new = inherit_origin(build(model.name, model.operands, [type], model.attributes), model)
    new.result.name = model.result.name
    return new


def free_of(buffer: Value, model: Operation) -> Operation:
    """For a buffer that is allocated like the model. It is in no block."""
    allocation = model.interface(Allocation)
    free = allocation and allocation.build_free(buffer)
    assert free
    return free


def copy_of_slice(task: Task, turns: Box, scope: Scope, maker: Maker) -> None:
    """Of a structured op, on the parts of the storage that some of its turns need."""
    operands, captured = {}, IRMapping()
    for access in task.accesses:
        if access.number is not None:
            operands[access.number] = scope.operand(access, turns, maker)
        elif access.value:
            captured.map(access.value, scope.operand(access, turns, maker))
    op = scope.point.insert(clone_operation(task.op, captured))
    for number, part in operands.items():
        op.operands[number] = part
    _shift_counters(op, turns, scope)


def _range(span: Span, extent: int, loop: Loop, number: int) -> Range:
    """Of one slice, but moved back to where slice 0 would have it: equal for slices that can share a loop."""
    pace = int(span.rate * loop.thickness)
    start = max(0, pace * number + span.low)
    stop = min(extent, min(pace * (number + 1), int(span.rate * loop.group.turns)) + span.high)
    return Range(start - pace * number, stop - start, pace) if start < stop else Range(0, 0)


def _placed(part: Range, counter: Value | None, number: int) -> Range:
    return part._replace(counter=counter) if counter else Range(part.start + part.pace * number, part.size)


def _shift_counters(op: Operation, turns: Box, scope: Scope) -> None:
    """A body that asks for its position gets that in the whole op."""
    for inner in ops_in(op) if turns else ():
        part = turns.get(index.loop(inner)) if (index := inner.interface(LoopIndex)) else None
        if part and (start := scope.start_of(part, Maker.before(op))):
            start = scope.index(start, Maker.before(op)) if isinstance(start, int) else start
            shifted = Maker(InsertionPoint.after(inner), inner).arithmetic("addi", inner.result, start)
            assert shifted.defining_op
            inner.result.replace_all_uses_except(shifted, shifted.defining_op)
