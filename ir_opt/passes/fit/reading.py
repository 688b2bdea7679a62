"""Reads a block as tasks. Every op is one, but for constants, views, and the allocations and frees that may move."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.axes import axis_of
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import Footprint, footprints_of, is_inside, loop_sizes, structure_of
from ir_opt.analysis.access.polynomials import Size, estimate
from ir_opt.analysis.access.uses import is_understood, uses_in
from ir_opt.analysis.access.windows import is_injective, root_of, shape_of
from ir_opt.analysis.lifetime.frees import freed_by, is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of, is_stateless
from ir_opt.ir.interfaces import Allocation, Call, CurrentDevice
from ir_opt.ir.interfaces.control import Asserts
from ir_opt.ir.interfaces.scalars import Compares, Subscripts
from ir_opt.ir.interfaces.structure import LoopIndex, Structure, Structured
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import IndexType, IntegerType, MemRefType, element_of
from ir_opt.ir.values import Value
from ir_opt.passes.fit.tasks import CHECKED, SHARED, Access, Buffer, Cut, Program, Task
from ir_opt.rewrite.views import can_be_sliced


class BlockReading:
    def __init__(
        self, block: Block, dependences: Dependences, levels: Levels, held_inside: Callable[[Operation], int]
    ) -> None:
        self.block, self._dependences, self._levels, self._held_inside = block, dependences, levels, held_inside
        self.floating: dict[Operation, None] = {}
        """The allocations and views, which stand wherever they are first needed."""
        self.frees: list[Operation] = []
        """Of the movable buffers."""
        self._sizes: dict[Buffer, int] = {}
        self._current: dict[Value, Buffer] = {}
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
        if self._is_view(op) or (op.next and is_empty_allocation(op) and self._add_movable(op.result, op)):
            self.floating[op] = None
            self._needs[op.result] = list(dict.fromkeys(self._needed_by(op)))
            return None
        if is_plain_free(op) and self._ends_movable_buffer(op):
            del self._current[root_of(freed_by(op)[0])]
            self.frees.append(op)
            return None
        structure = structure_of(op)
        is_tame = structure and structure.takes_any_layout and self._only_computes(op)
        return self._structured(op, structure) if structure and is_tame else self._opaque(op)

    def _ends_movable_buffer(self, free: Operation) -> bool:
        buffer = self._buffer(freed_by(free)[0])
        history = self._dependences.histories.of_buffer(buffer.root) if buffer.is_movable and buffer.root else None
        if history is None or history.accesses[-1].op is not free:
            return False
        # Any other view stays where it is, even if nothing uses it, and so needs the old allocation.
        return all(view.block is self.block and self._is_view(view) for view in history.views)

    def _is_view(self, op: Operation) -> bool:
        effects = effects_of(op) if op.next and len(op.results) == 1 and not op.is_opaque else None
        if not (effects and effects.is_pure_view and effects.viewed is op.operands[0]):
            return False
        return not any(value.type.may_refer_to_memory for value in op.operands[1:])

    def _hand_in(self, argument: Value) -> Task | None:
        """A buffer that a loop hands to its body may give its storage away. It was counted outside already."""
        histories = self._dependences.histories
        model = histories.inherited.get(argument)
        if not model or model.operands or model.result.type != argument.type or histories.fences.is_observed(argument):
            return None
        if not self._add_movable(argument, model):
            return None
        size = self._sizes[buffer := self._current[argument]]
        return Task(self.block.owner, [Access(buffer, True)], has_effects=True, inside=-size, change=-size)

    def _add_movable(self, root: Value, model: Operation) -> bool:
        allocation, histories, type = model.interface(Allocation), self._dependences.histories, root.type
        if not (allocation and allocation.free and histories.fences.is_unfenced(model) and histories.of_buffer(root)):
            return False
        if model.is_opaque or not isinstance(type, MemRefType) or type.layout or type.element_count == 0:
            return False
        size = self._levels.estimated_bytes(model.result)
        padding = size - estimate(self._levels.bytes_in(type, shape_of(root), root))
        marks = frozenset((name, mark) for name, mark in model.attributes.items() if name != SEGMENTS)
        extent = (type.shape, *model.operands) if model.operands or not type.shape else type.element_count
        kind = model.name, marks, type.element_type, extent
        self._renew(Buffer(root, static_shape(root), padding, kind, True, model), size)
        return True

    def _renew(self, old: Buffer, size: int) -> None:
        assert old.root
        self._current[old.root] = new = replace(old)
        self._sizes[new] = size

    def _buffer(self, value: Value) -> Buffer:
        root = root_of(value)
        if root not in self._current:
            self._current[root] = Buffer(root, static_shape(root))
        return self._current[root]

    def _access(self, op: Operation, value: Value, writes: bool) -> Access:
        return Access(self._buffer(value), writes, value, is_shared=self._is_shared(root_of(value), op))

    def _is_shared(self, root: Value, at: Operation) -> bool:
        if self._dependences.is_constant(root):
            return False
        # Other threads may run this block too, on the same buffer from outside it.
        is_in_other_threads = bool(self._dependences.graph.barriers) and root.block is not self.block
        return is_in_other_threads or not self._dependences.is_private(root, at)

    def _needed_by(self, op: Operation) -> Iterator[Buffer]:
        operands = (value for inner in op.walk() for value in inner.operands) if op.regions else op.operands
        return chain.from_iterable(self._needs.get(value, ()) for value in operands)

    def _orderings(self, op: Operation) -> list[Access]:
        return [Access(buffer, False) for buffer in dict.fromkeys(self._needed_by(op))]

    # Ops that stay as they are

    def _opaque(self, op: Operation) -> Task:
        element = subscripts.element(op) if (subscripts := op.interface(Subscripts)) else None
        writes = element is None or element.stored is not None
        values = dict.fromkeys(use.user.operands[use.number] for use in uses_in(op))
        accesses = [*(self._access(op, value, writes) for value in values), *self._orderings(op)]
        for access in accesses:
            access.buffer.is_movable = False
        accesses = [each._replace(value=None) if is_inside(each.value, op) else each for each in accesses]
        if not is_understood(op):
            accesses.append(Access(SHARED, True))
        if op.results:
            accesses.append(Access(results := Buffer(), True))
            self._needs |= dict.fromkeys(op.results, [results])  # noqa: RUF024 - it is never changed
        has_effects = not is_plain_free(op) or op.implements(CurrentDevice)
        task = Task(op, [*accesses, *[Access(CHECKED, False)] * has_effects], has_effects=has_effects)
        change = self._levels.change_at(op)
        task.inside = task.change = estimate(change.allocated)
        task.change -= 0 if op.implements(Call) else estimate(change.freed)
        if change.may_hold_more:
            task.may_hold_more, task.inside = True, self._held_inside(op)
            task.change += sum(self._levels.estimated_bytes(r) for r in op.results if isinstance(r.type, MemRefType))
            task.change -= sum(self._levels.estimated_bytes(each) for each in op.operands if self._is_given(each, op))
        return task

    def _is_given(self, value: Value, op: Operation) -> bool:
        """A loop is the last to have it, and gives back another in its place."""
        history = self._dependences.histories.of_buffer(value) if op.regions else None
        return history is not None and history.accesses[-1].op is op

    # Structured ops

    def _only_computes(self, op: Operation) -> bool:
        """Its body may also load from a buffer outside it, and assert."""
        for inner in op.walk() if op.regions else ():
            if inner is op or inner.has_trait(Trait.TERMINATOR) or inner.implements(Asserts):
                continue
            element = subscripts.element(inner) if (subscripts := inner.interface(Subscripts)) else None
            is_load = element is not None and element.stored is None
            if inner.implements(Structured) or not (is_load or is_stateless(inner)):
                return False
        return not any(is_inside(use.user.operands[use.number], op) for use in uses_in(op))

    def _structured(self, op: Operation, structure: Structure) -> Task:
        sizes = loop_sizes(op, structure)
        loops = {loop: size for loop, size in enumerate(sizes) if isinstance(size, int)}
        if 0 in sizes or structure.counts_by_itself or _has_affine_counters(op):
            loops.clear()
        numbers = [number for number, map in enumerate(structure.maps) if map]
        footprints = dict(zip(numbers, footprints_of(op, op, numbers, self._dependences.calls), strict=True))
        captured = [use.user.operands[use.number] for use in uses_in(op) if use.user is not op]
        reads = [self._operand(op, n, structure, sizes, loops) for n in numbers if n not in structure.outputs]
        reads += [self._access(op, value, False) for value in dict.fromkeys(captured)]
        writes, takeovers = list[Access](), list[tuple[Buffer, Buffer]]()
        for write in (footprints[number] for number in structure.outputs):
            old = self._buffer(write.value)
            in_step = _in_step_with(write, reads, footprints) if len(structure.outputs) == 1 else []
            again = [each for each in reads if each.buffer is old and old not in in_step]
            is_only_output = [root_of(op.operands[n]) for n in structure.outputs].count(root_of(write.value)) == 1
            if not (is_only_output and is_injective(write.value) and all(_is_twin(each, write) for each in again)):
                loops.clear()  # One step may then depend on another.
            elif old.is_movable and old in self._written and not again and coverage.overwrites([write]):
                self._renew(old, self._sizes[old])
            writes.append(self._operand(op, write.number, structure, sizes, loops))
            if not (new := writes[-1].buffer).is_handed_in:  # Only its first value would have its storage.
                self._written.add(new)
            if new.kind and structure.stores is None:
                alike = [each for each in in_step if each.kind == new.kind]
                takeovers += [(new, each) for each in sorted(alike, key=lambda each: each is not old)]
        accesses = [*reads, *writes, *self._orderings(op)]
        if captured or _may_divide_by_zero(op, structure):
            accesses.append(Access(CHECKED, False))
        if any(inner.implements(Asserts) for inner in op.walk()):
            accesses.append(Access(CHECKED, True))
        work = math.prod(estimate(size or 0) for size in sizes) * _work_of_one_step(op, structure)
        return Task(op, accesses, loops, work, takeovers, is_structured=True)

    def _operand(
        self, op: Operation, number: int, structure: Structure, sizes: list[Size | None], loops: dict[int, int]
    ) -> Access:
        """Takes the loops that it cannot be cut along out of `loops`."""
        value, map, writes = op.operands[number], structure.maps[number], number in structure.outputs
        access, cuts = self._access(op, value, writes), dict[int, Cut]()
        assert map and access.buffer.root
        found, spoiled = _cuts_of(map, sizes, writes)
        for loop in spoiled if can_be_sliced(value) else [*spoiled, *found]:
            loops.pop(loop, None)
        for loop, cut in found.items():
            axis = axis_of(value, cut.dimension, access.buffer.root) if loop in loops else None
            is_usable = axis is not None and (axis.grain == 1 or (cut.step, cut.overhang) == (1, 0))
            cuts[loop] = cut._replace(axis=axis) if is_usable else cut
        return access._replace(number=number, cuts=cuts)


def _may_divide_by_zero(op: Operation, structure: Structure) -> bool:
    """No table lists the ops that can, so this is any arithmetic on integers that is not known to be harmless."""
    if op.regions:
        return any(map(_may_be_division, op.walk()))
    is_pointwise = len(op.operands) > 2 and not structure.reductions
    return is_pointwise and _holds_integers(op.operands[-1])


def _may_be_division(op: Operation) -> bool:
    is_harmless = not op.results or op.has_trait(Trait.LOGIC) or op.implements(Compares)
    return not is_harmless and len(op.operands) > 1 and all(map(_holds_integers, op.operands))


def _holds_integers(value: Value) -> bool:
    return isinstance(element_of(element_of(value.type)), IntegerType | IndexType)  # A buffer may hold vectors.


def _has_affine_counters(op: Operation) -> bool:
    """A counter that is shifted to where a slice starts is no longer a valid subscript for an affine load."""
    elements = (subscripts.element(inner) for inner in op.walk() if (subscripts := inner.interface(Subscripts)))
    return any(each and each.map for each in elements) and any(inner.implements(LoopIndex) for inner in op.walk())


def _work_of_one_step(op: Operation, structure: Structure) -> int:
    if structure.stores is not None:
        return 0
    if not op.regions:
        return 2 if structure.reductions else 1
    return sum(bool(inner.results and inner.operands) for inner in op.walk())


def _is_twin(read: Access, write: Footprint) -> bool:
    """At each step it is the very element that is written, which no other step touches."""
    maps = write.structure.maps if write.structure and not write.structure.reductions else None
    is_same = maps is not None and read.number is not None and maps[read.number] == maps[write.number]
    return is_same and read.value is write.value


def _in_step_with(write: Footprint, reads: list[Access], footprints: dict[int, Footprint]) -> list[Buffer]:
    """The buffers of which each element is read only by the step that writes that element."""
    found = []
    of_interest = (read.buffer for read in reads if read.buffer.kind or read.buffer.root is write.window.root)
    for buffer in dict.fromkeys(of_interest):
        numbers = [read.number for read in reads if read.buffer is buffer]
        known = [footprints[number] for number in numbers if number is not None]
        if len(known) == len(numbers) and coverage.go_in_step(known, [write]):
            found.append(buffer)
    return found


def _cuts_of(map: AffineMapAttr, sizes: list[Size | None], is_output: bool) -> tuple[dict[int, Cut], set[int]]:
    """For one operand: how loops cut it, and which loops cannot."""
    cuts, spoiled, mentioned = {}, set[int](), set[int]()
    for dimension, expression in enumerate(map.results):
        if (linear := expression.linear) is None or linear[0] < 0 or min(linear[1].values(), default=1) < 1:
            return {}, set(range(len(sizes)))
        steps = {int(name[1:]): step for name, step in linear[1].items()}
        spans = {loop: step * (size - 1) for loop, step in steps.items() if isinstance(size := sizes[loop], int)}
        spoiled |= mentioned & steps.keys()
        mentioned |= steps.keys()
        if is_output and steps and expression.dimension is None:
            return {}, set(range(len(sizes)))
        # Of a window that slides, only the longest way is cut.
        widest = max(spans, key=spans.__getitem__) if steps and len(spans) == len(steps) else None
        spoiled |= steps.keys() - {widest}
        if widest is not None:
            reach = linear[0] + sum(spans.values()) - spans[widest] + 1
            cuts[widest] = Cut(dimension, steps[widest], reach - steps[widest], None)
    if is_output:  # A cut of any but the outermost reduction would change the order of the sum.
        spoiled.update([loop for loop, size in enumerate(sizes) if loop not in mentioned and size != 1][1:])
    return cuts, spoiled
