"""Reads a block as tasks. Every op is one, but for constants, views, and the allocations and frees that may move."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences, may_be_among_threads
from ir_opt.analysis.access.footprints import Footprint, footprints_of, is_inside, loop_sizes, structure_of
from ir_opt.analysis.access.polynomials import estimate
from ir_opt.analysis.access.uses import is_understood, uses_in
from ir_opt.analysis.access.windows import is_injective, root_of
from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.lifetime.frees import freed_by, is_plain_free
from ir_opt.analysis.lifetime.history import Histories, is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.predicates import padding_of
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, CurrentDevice
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.fit import bodies
from ir_opt.passes.fit.cuts import Cutting, cutting_of
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Access, Buffer, Program, Task


class BlockReading:
    def __init__(
        self, block: Block, dependences: Dependences, levels: Levels, held_inside: Callable[[Operation], int]
    ) -> None:
        self.block, self.levels, self._held_inside = block, levels, held_inside
        self._dependences, self._histories = dependences, dependences.histories
        self._may_hold_barrier = not all(map(is_understood, block))
        self.floating: dict[Operation, None] = {}
        """The allocations and views, which stand wherever they are first needed."""
        self.frees: list[Operation] = []
        """Of the movable buffers."""
        self._sizes: dict[Buffer, int] = {}
        self._current: dict[Value, Buffer] = {}
        """The value that each root has, at the op that is being read."""
        self._written: set[Buffer] = set()
        self._needs: dict[Value, list[Buffer]] = {}
        """For a value, the results of tasks that it is made from."""
        tasks = [task for argument in block.arguments if (task := self._hand_in(argument))]
        tasks += [task for op in block if (task := self._read(op))]
        for buffer in self._current.values():  # Some other block frees it, or none does.
            buffer.is_movable = False
        self.program = Program(tasks, self._sizes)

    def _read(self, op: Operation) -> Task | None:
        if op.has_trait(Trait.CONSTANT) or op.has_trait(Trait.LEADS_BLOCK):
            return None
        if is_new := op.next is not None and is_empty_allocation(op) and can_move(op.result, op, self._histories):
            self._add_movable(op.result, op)
        if is_new or _is_floating_view(op):
            self.floating[op] = None
            self._needs[op.result] = self._needed_by(op)
            return None
        if is_plain_free(op) and self._ends_movable_buffer(op):
            del self._current[root_of(freed_by(op)[0])]
            self.frees.append(op)
            return None
        structure = structure_of(op)
        if structure and structure.takes_any_layout and bodies.only_computes(op):
            return self._structured(op, structure)
        return self._opaque(op)

    # Buffers

    def _hand_in(self, argument: Value) -> Task | None:
        """A buffer that a loop hands to its body may give its storage away. It was counted outside already."""
        model = self._histories.inherited.get(argument)
        if not model or model.operands or model.result.type != argument.type:
            return None
        if self._histories.fences.is_observed(argument) or not can_move(argument, model, self._histories):
            return None
        buffer = self._add_movable(argument, model)
        size = self._sizes[buffer]
        return Task(self.block.owner, [Access(buffer, True)], has_effects=True, inside=-size, change=-size)

    def _add_movable(self, root: Value, model: Operation) -> Buffer:
        buffer = Buffer(root, static_shape(root), padding_of(model), _kind_of(model), is_movable=True, model=model)
        buffer.is_handed_in = root is not model.result
        self._current[root], self._sizes[buffer] = buffer, self.levels.estimated_bytes(model.result)
        return buffer

    def _ends_movable_buffer(self, free: Operation) -> bool:
        freed = freed_by(free)[0]
        history = self._histories.of_buffer(root_of(freed)) if self._buffer(freed).is_movable else None
        if history is None or history.accesses[-1].op is not free:
            return False
        # Any other view stays where it is, even if nothing uses it, and so needs the old allocation.
        return all(view.block is self.block and _is_floating_view(view) for view in history.views)

    def _buffer(self, value: Value) -> Buffer:
        root = root_of(value)
        if root not in self._current:
            self._current[root] = Buffer(root, static_shape(root))
        return self._current[root]

    # Accesses

    def _access(self, op: Operation, value: Value, writes: bool) -> Access:
        return Access(self._buffer(value), writes, value, is_shared=self._is_shared(root_of(value), op))

    def _is_shared(self, root: Value, at: Operation) -> bool:
        if self._dependences.is_constant(root):
            return False
        # Other threads may run this block too, on the same buffer from outside it.
        meets_others = self._may_hold_barrier and root.block is not self.block and may_be_among_threads(at, root)
        return meets_others or not self._dependences.is_private(root, at)

    def _needed_by(self, op: Operation) -> list[Buffer]:
        operands = (value for inner in ops_in(op) for value in inner.operands)
        return list(dict.fromkeys(results for value in operands for results in self._needs.get(value, ())))

    def _orderings(self, op: Operation) -> list[Access]:
        return [Access(results, False) for results in self._needed_by(op)]

    # Ops that stay as they are

    def _opaque(self, op: Operation) -> Task:
        accesses = []
        for value in dict.fromkeys(use.user.operands[use.number] for use in uses_in(op)):
            access = self._access(op, value, writes=not bodies.is_load(op))
            access.buffer.is_movable = False
            accesses.append(access._replace(value=None) if is_inside(value, op) else access)
        accesses += self._orderings(op)
        if not is_understood(op):
            accesses.append(Access(SHARED, True))
        if op.results:
            accesses.append(Access(results := Buffer(), True))
            self._needs |= {result: [results] for result in op.results}
        if has_effects := not is_plain_free(op) or op.implements(CurrentDevice):
            accesses.append(Access(CHECKED, False))
        change = self.levels.change_at(op)
        task = Task(op, accesses, has_effects=has_effects, may_hold_more=change.may_hold_more)
        task.inside = self._held_inside(op) if change.may_hold_more else estimate(change.allocated)
        task.change = self.levels.estimated_net_change(op)
        if change.may_hold_more:
            task.change -= sum(self.levels.estimated_bytes(each) for each in op.operands if self._is_given(each, op))
        return task

    def _is_given(self, value: Value, op: Operation) -> bool:
        """A loop is the last to have it, and gives back another in its place."""
        history = self._histories.of_buffer(value) if op.regions else None
        return history is not None and history.accesses[-1].op is op

    # Structured ops

    def _structured(self, op: Operation, structure: Structure) -> Task:
        sizes = loop_sizes(op, structure)
        cutting = cutting_of(op, structure, sizes)
        numbers = [number for number, map in enumerate(structure.maps) if map]
        footprints = dict(zip(numbers, footprints_of(op, op, numbers, self._dependences.calls), strict=True))
        reads = [self._operand(op, n, False, cutting) for n in numbers if n not in structure.outputs]
        reads += [self._access(op, value, False) for value in bodies.captured_by(op)]
        outputs = [footprints[number] for number in structure.outputs]
        in_step = _in_step_with(outputs[0], reads, footprints) if len(outputs) == 1 else []
        loops, writes, takeovers = cutting.loops, list[Access](), list[tuple[Buffer, Buffer]]()
        for output in outputs:
            old = self._buffer(output.value)
            rereads = [read for read in reads if read.buffer is old and old not in in_step]
            if _may_depend_on_other_steps(output, outputs, rereads):
                loops = {}
            elif old.is_movable and old in self._written and not rereads and coverage.overwrites([output]):
                self._start_new_value(output.window.root)
            writes.append(self._operand(op, output.number, True, cutting))
            new = writes[-1].buffer
            if not new.is_handed_in:  # Only its first value would have its storage.
                self._written.add(new)
            if new.kind and structure.stores is None:
                alike = [each for each in in_step if each.kind == new.kind]
                takeovers += [(new, each) for each in sorted(alike, key=lambda each: each is not old)]
        accesses = [*reads, *writes, *self._orderings(op)]
        if bodies.may_need_guard(op, structure):
            accesses.append(Access(CHECKED, False))
        if bodies.asserts(op):
            accesses.append(Access(CHECKED, True))
        work = math.prod(estimate(size or 0) for size in sizes) * bodies.work_of_one_step(op, structure)
        return Task(op, accesses, loops, work, takeovers, is_structured=True)

    def _operand(self, op: Operation, number: int, writes: bool, cutting: Cutting) -> Access:
        return self._access(op, op.operands[number], writes)._replace(number=number, cuts=cutting.cuts.get(number, {}))

    def _start_new_value(self, root: Value) -> None:
        old = self._current[root]
        self._current[root] = new = replace(old)
        self._sizes[new] = self._sizes[old]


def can_move(root: Value, model: Operation, histories: Histories) -> bool:
    """Whether a buffer that is allocated like the model could lie elsewhere, or in pieces."""
    allocation, type = model.interface(Allocation), root.type
    if not (allocation and allocation.free) or model.is_opaque:
        return False
    if not isinstance(type, MemRefType) or type.layout or type.element_count == 0:
        return False
    return histories.fences.is_unfenced(model) and histories.of_buffer(root) is not None


def _is_floating_view(op: Operation) -> bool:
    """It can be moved, or made again from other storage. The last op of a block stays the last."""
    effects = effects_of(op) if op.next and len(op.results) == 1 and not op.is_opaque else None
    if not (effects and effects.is_pure_view and effects.viewed is op.operands[0]):
        return False
    return not any(value.type.may_refer_to_memory for value in op.operands[1:])


def _kind_of(allocation: Operation) -> Hashable:
    """Static buffers with as many elements can be reshaped into one another, unless they have no dimension."""
    type = allocation.result.type
    assert isinstance(type, MemRefType)
    marks = frozenset((name, mark) for name, mark in allocation.attributes.items() if name != SEGMENTS)
    extent = (type.shape, *allocation.operands) if allocation.operands or not type.shape else type.element_count
    return allocation.name, marks, type.element_type, extent


def _may_depend_on_other_steps(output: Footprint, outputs: Sequence[Footprint], rereads: Sequence[Access]) -> bool:
    """By way of one output's buffer, of which `rereads` are the reads that do not go in step with it."""
    if any(other is not output and other.window.root is output.window.root for other in outputs):
        return True
    return not (is_injective(output.value) and all(_is_twin(read, output) for read in rereads))


def _is_twin(read: Access, write: Footprint) -> bool:
    """At each step it is the very element that is written, which no other step touches."""
    structure = write.structure
    if not structure or structure.reductions or read.number is None:
        return False
    return read.value is write.value and structure.maps[read.number] == write.map


def _in_step_with(write: Footprint, reads: Sequence[Access], footprints: Mapping[int, Footprint]) -> list[Buffer]:
    """The buffers of which each element is read only by the step that writes that element."""
    found = []
    of_interest = (read.buffer for read in reads if read.buffer.kind or read.buffer.root is write.window.root)
    for buffer in dict.fromkeys(of_interest):
        numbers = [read.number for read in reads if read.buffer is buffer]
        known = [footprints[number] for number in numbers if number is not None]
        if len(known) == len(numbers) and coverage.go_in_step(known, [write]):
            found.append(buffer)
    return found
