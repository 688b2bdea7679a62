"""Splits a buffer that is read only in disjoint parts, as a fused projection is, into one buffer for each part.

A slice of the readers needs a range of each part, which is no one range of the whole, so its writers could not join
their group. After the split each part has writers of its own.
Invariant: an op that touches several parts writes nothing else, and each of its steps stays within one part. So it can
be run part by part, with the steps of each in their old order.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ir_opt.analysis.access.axes import axis_of
from ir_opt.analysis.access.dependences import Dependences, ops_between
from ir_opt.analysis.access.footprints import loop_sizes, structure_of
from ir_opt.analysis.lifetime.history import History
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.predicates import padding_of
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.layouts import static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_unused
from ir_opt.passes.fit import bodies
from ir_opt.passes.fit.cuts import cutting_of
from ir_opt.passes.fit.reading import can_move
from ir_opt.passes.fit.scopes import Range, Scope, Storage
from ir_opt.passes.fit.tasks import Access, Buffer, Task
from ir_opt.passes.fit.writing import allocate_like, copy_of_slice, free_of
from ir_opt.rewrite.maker import Maker

_MOST_PARTS = 8
"""Each part repeats the text of the writers."""


class _Reach(NamedTuple):
    """Of an operand, along one dimension of its root."""

    dimension: int
    """The operand's own."""
    part: range


class _Split(NamedTuple):
    history: History
    dimension: int
    parts: Sequence[range]
    writers: Mapping[Operation, int]
    """The ops that touch all parts, each with the loop that leads through them."""
    others: Mapping[Operation, Mapping[int, _Reach]]
    """By operand."""


def has_parts(allocation: Operation, dependences: Dependences) -> bool:
    return _split_of(allocation, dependences) is not None


def split_into_parts(allocation: Operation, dependences: Dependences, context: PassContext) -> bool:
    """Returns whether it had parts. The parts of its writers may then read an earlier buffer in parts."""
    if (split := _split_of(allocation, dependences)) is None:
        return False
    name = allocation.result.name or "this buffer"
    context.remark(allocation, f"{name} is read only in {len(split.parts)} parts, so each gets its own buffer")
    context.statistics["buffers split into parts"] += 1
    _carry_out(split)
    return True


def _split_of(allocation: Operation, dependences: Dependences) -> _Split | None:
    history = dependences.histories.of(allocation)
    if not (history and _has_only_structured_users(history, dependences)):
        return None
    dimensions = range(len(static_shape(history.value)))
    split = next(filter(None, (_split_along(history, each) for each in dimensions)), None)
    return split if split and _can_be_padded(history) else None


def _can_be_padded(history: History) -> bool:
    """Each part has padding of its own, and nothing is added around an op whose need is only estimated."""
    levels, ops = Levels(history.graph.order.function), ops_between(history.op, history.accesses[-1].op)
    return not padding_of(history.op) or (ops is not None and not any(levels.change_at(op).may_hold_more for op in ops))


def _has_only_structured_users(history: History, dependences: Dependences) -> bool:
    if len(history.views) < 2 or not history.ends_in_its_free:
        return False
    if not can_move(history.value, history.op, dependences.histories):
        return False
    if not all(access.is_one_op and access.op.block is history.op.block for access in history.accesses):
        return False
    users = [access.op for access in history.accesses[:-1]]
    return all(
        (structure := structure_of(op)) and structure.takes_any_layout and not dependences.makes_aliases(op)
        for op in users
    )


def _split_along(history: History, dimension: int) -> _Split | None:
    root = history.value
    whole = range(static_shape(root)[dimension] or 0)
    across, others = dict[Operation, dict[int, _Reach]](), dict[Operation, dict[int, _Reach]]()
    for access in history.accesses[:-1]:
        op, numbers = access.op, access.users[access.op]
        reaches = {n: reach for n in numbers if (reach := _reach_of(op.operands[n], root, dimension))}
        if len(reaches) < len(numbers):
            return None
        (across if any(reach.part == whole for reach in reaches.values()) else others)[op] = reaches
    parts = sorted({each.part for reaches in others.values() for each in reaches.values()}, key=lambda part: part.start)
    if not 2 <= len(parts) <= _MOST_PARTS or sum(map(len, parts)) != len(whole):
        return None
    if any(a.stop != b.start for a, b in pairwise(parts)):
        return None
    writers = {op: loop for op, reaches in across.items() if (loop := _loop_through(op, reaches, whole)) is not None}
    return _Split(history, dimension, parts, writers, others) if len(writers) == len(across) else None


def _reach_of(operand: Value, root: Value, dimension: int) -> _Reach | None:
    for own, size in enumerate(static_shape(operand)):
        axis = axis_of(operand, own, root)
        if size and axis and axis.dimension == dimension and axis.grain == 1:
            return _Reach(own, range(axis.offset, axis.offset + int(size * axis.scale)))
    return None


def _loop_through(op: Operation, reaches: Mapping[int, _Reach], whole: range) -> int | None:
    """The loop whose counter is the subscript in the root, for each of these operands. One is the only output."""
    structure = structure_of(op)
    if not structure or len(structure.outputs) != 1 or structure.outputs[0] not in reaches:
        return None
    if not bodies.only_computes(op) or bodies.asserts(op):
        return None
    cutting = cutting_of(op, structure, loop_sizes(op, structure))
    for loop in (loop for loop, size in cutting.loops.items() if size == len(whole)):
        cuts = ((cutting.cuts[number].get(loop), reach) for number, reach in reaches.items())
        if all(cut and reach == (cut.dimension, whole) and (cut.step, cut.overhang) == (1, 0) for cut, reach in cuts):
            return loop
    return None


def _carry_out(split: _Split) -> None:
    history = split.history
    root, allocation, free = history.value, history.op, history.accesses[-1].op
    buffer, storages = Buffer(root, is_movable=True), {}
    for part in split.parts:
        shape = [len(part) if d == split.dimension else size for d, size in enumerate(static_shape(root))]
        new = InsertionPoint(allocation).insert(allocate_like(allocation, shape)).result
        InsertionPoint(free).insert(free_of(new, allocation))
        storages[part] = Storage(new, new, {split.dimension: Range(part.start, len(part))})

    leftovers: list[Operation | None] = []

    def scope_of(part: range, op: Operation) -> Scope:
        scope = Scope(InsertionPoint(op))
        scope.storage[buffer], scope.helpers = storages[part], leftovers
        return scope

    for op, loop in split.writers.items():
        task = _task_of(op, buffer, history)
        for part in split.parts:
            copy_of_slice(task, {loop: Range(part.start, len(part))}, scope_of(part, op), Maker.before(op))
        leftovers += [value.defining_op for value in op.operands]
        op.erase()
    for op, reaches in split.others.items():
        for number, (dimension, part) in reaches.items():
            view = op.operands[number]
            box = {dimension: Range(0, static_shape(view)[dimension] or 0)}
            op.operands[number] = scope_of(part, op).view(view, box, buffer, Maker.before(op))
    free.erase()
    history.erase_unused_views()
    allocation.erase()
    erase_unused(leftovers)


def _task_of(op: Operation, buffer: Buffer, history: History) -> Task:
    """Only the buffer that is split gets other storage."""
    structure = structure_of(op)
    assert structure
    accesses = []
    for number, cuts in cutting_of(op, structure, loop_sizes(op, structure)).cuts.items():
        value = op.operands[number]
        accesses.append(Access(buffer if value in history.values else Buffer(), False, value, number, cuts))
    return Task(op, accesses)
