"""Finds the frees of a function, each with all that must move when it does."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.functions import meaning_of
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import ConditionalFree, Effects, RegionFlow, Repetition, Wait, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value

# The most ops that a free takes along. It keeps the search for them linear.
_MAX_FEEDERS = 16


class Free(NamedTuple):
    op: Operation
    """The op that frees, or the branch that guards it."""
    buffers: list[Value]
    compared: list[Value]
    """The buffers whose addresses it compares at run time."""
    needs: list[Value]
    """What must be defined above it, wherever it goes."""
    feeders: list[Operation]
    """The pure ops that prepare its operands, in order. They go up with it as far as they must."""
    inner: list[Operation]
    """The ops in a guard."""

    @property
    def parts(self) -> list[Operation]:
        return [*self.feeders, self.op, *self.inner]


def freed_by(op: Operation) -> list[Value]:
    """Empty unless the op does nothing but free."""
    meaning = meaning_of(op)
    effects = meaning.get(Effects)
    if effects is None or not effects.frees or op.regions or op.successors or Wait in meaning.interfaces:
        return []
    if effects.allocates or effects.keeps or effects.views or effects.aliases or effects.barrier:
        return []
    is_access = effects.reads or effects.writes or effects.overwrites
    return [] if is_access or op.has_trait(Trait.TERMINATOR) else select(effects.frees, op)


def compared_by(op: Operation, buffers: list[Value]) -> list[Value]:
    conditional = op.interface(ConditionalFree)
    compared = [*buffers, *select(conditional.retained, op)] if conditional else []
    return compared if len(compared) > 1 else []


def is_pure_view(op: Operation) -> bool:
    """It computes a view and touches no memory, so it may run at any time."""
    effects = op.interface(Effects)
    if effects is None or not effects.views or op.regions or not op.results:
        return False
    return not (effects.reads or effects.writes or effects.overwrites or effects.frees or effects.keeps)


def find_frees(order: ProgramOrder, freeing_ops: Iterable[Operation]) -> list[Free]:
    """In order. A guard stands for the frees in it."""
    is_guard = cache(_is_guard)
    frees: dict[Operation, Free] = {}
    for op in freeing_ops:
        if buffers := freed_by(op):
            outermost = op
            while (parent := outermost.parent) and parent is not order.function and is_guard(parent):
                outermost = parent
            if outermost is op:
                frees[op] = Free(op, buffers, compared_by(op, buffers), [], [], [])
            elif outermost not in frees:
                inner = list(outermost.walk())[1:]
                frees[outermost] = Free(outermost, [b for op in inner for b in freed_by(op)], [], [], [], inner)
    movable = _movable_feeders(order, frees.values())
    for free in frees.values():
        _add_inputs(free, order, movable)
    return list(frees.values())


def _is_guard(op: Operation) -> bool:
    """A branch that does nothing but free, such as `if (owned) free(buffer)`."""
    flow = op.interface(RegionFlow)
    if flow is None or flow.repetition is not Repetition.ONE_REGION or op.results or op.next is None:
        return False
    blocks = [block for region in op.regions for block in region.blocks]
    return len(blocks) <= len(op.regions) and all(_belongs_in_guard(inner) for block in blocks for inner in block)


def _belongs_in_guard(op: Operation) -> bool:
    if buffers := freed_by(op):
        return not compared_by(op, buffers) and not op.results
    if op.has_trait(Trait.TERMINATOR):
        return not (op.operands or op.regions or op.successors)
    return is_pure_view(op) or _is_logic(op) or _is_guard(op)


def _is_logic(op: Operation) -> bool:
    """A constant, or an op on truth values alone, such as those that work out who owns a buffer."""
    return op.has_trait(Trait.CONSTANT) or (op.has_trait(Trait.LOGIC) and op.prototype.result_types == (I1,))


def _movable_feeders(order: ProgramOrder, frees: Iterable[Free]) -> set[Operation]:
    """A view qualifies only if it serves nothing but frees: otherwise it is a use like any other."""
    members = {op for free in frees for op in free.parts}
    candidates: set[Operation] = set()
    pending = list(members)
    while pending:
        for source in (value.defining_op for value in pending.pop().operands):
            is_new = source and source not in candidates and source not in members and source in order.positions
            if source and is_new and (is_pure_view(source) or _is_logic(source)):
                candidates.add(source)
                pending.append(source)
    for op in sorted(candidates, key=order.positions.__getitem__, reverse=True):
        if _is_logic(op) or all(members.issuperset(result.users) for result in op.results):
            members.add(op)
    return candidates & members


def _add_inputs(free: Free, order: ProgramOrder, movable: set[Operation]) -> None:
    members = {free.op, *free.inner}
    inputs = [*free.op.operands, *(value for op in free.inner for value in op.operands)]
    for value in inputs:
        source = value.defining_op
        if source in members:
            continue
        if source and source in movable and len(free.feeders) < _MAX_FEEDERS and order.in_one_trace(source, free.op):
            members.add(source)
            free.feeders.append(source)
            inputs += source.operands
        else:
            free.needs.append(value)
    free.feeders.sort(key=order.positions.__getitem__)
