"""Finds the frees of a function, each with all that must move when it does.

Model: a free is an op that does nothing else, or the guard around some. Its *feeders* prepare its operands.
Invariant: a feeder is pure, and a view is one only if it serves nothing but frees, so feeders are no uses of a buffer.
Not tried: a call that frees. It may do anything besides, so it never moves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ir_opt.analysis.alias.graph import AliasGraph, Node
from ir_opt.analysis.flow.guards import Guards, is_logic, prepares_operands
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.predicates import is_on_stack
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call, ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.operation import Operation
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


def frees_memory(op: Operation) -> bool:
    effects = effects_of(op)
    return effects is not None and bool(effects.freed)


def freed_by(op: Operation) -> list[Value]:
    """Empty unless the op does nothing but free."""
    effects = effects_of(op)
    return effects.freed if effects and effects.only_frees and not op.implements(Call) else []


def is_plain_free(op: Operation) -> bool:
    """It certainly frees one buffer, and does nothing else."""
    if op.results or op.regions or len(freed_by(op)) != 1 or compared_by(op):
        return False
    if conditional := op.interface(ConditionalFree):
        return all(constant_of(condition) for condition in select(conditional.conditions, op))
    return len(op.operands) == 1


def compared_by(op: Operation) -> list[Value]:
    """The buffers whose addresses a free compares at run time."""
    conditional = op.interface(ConditionalFree)
    compared = [*freed_by(op), *select(conditional.retained, op)] if conditional else []
    return compared if len(compared) > 1 else []


def accounted_for(graph: AliasGraph) -> Collection[Node]:
    """The nodes whose buffer may be freed, be returned or escape."""
    return graph.ancestors([*(node for node, _ in graph.freed), *graph.escapes, *graph.returned])


def never_freed(graph: AliasGraph) -> Iterator[Value]:
    """The new heap buffers that no op may free, and that do not leave the function."""
    accounted = accounted_for(graph)
    for op in graph.allocating_ops:
        if not is_on_stack(op):
            yield from (result for result in op.results if result in graph.fresh and result not in accounted)


def find_frees(order: ProgramOrder, guards: Guards, freeing_ops: Iterable[Operation]) -> list[Free]:
    """In order. A guard stands for the frees in it."""

    @cache
    def may_move(op: Operation) -> bool:
        return guards.is_guard(op) and not any(inner.implements(Call) or compared_by(inner) for inner in op.walk())

    frees: dict[Operation, Free] = {}
    for op in freeing_ops:
        if buffers := freed_by(op):
            outermost = op
            while (parent := outermost.parent) and may_move(parent):
                outermost = parent
            if outermost is op:
                frees[op] = Free(op, buffers, compared_by(op), [], [], [])
            elif outermost not in frees:
                inner = list(outermost.walk())[1:]
                frees[outermost] = Free(outermost, [b for op in inner for b in freed_by(op)], [], [], [], inner)
    movable = _movable_feeders(order, frees.values())
    for free in frees.values():
        _add_inputs(free, order, movable)
    return list(frees.values())


def _movable_feeders(order: ProgramOrder, frees: Iterable[Free]) -> set[Operation]:
    """A view qualifies only if it serves nothing but frees: otherwise it is a use like any other."""
    members = {op for free in frees for op in free.parts}
    candidates: set[Operation] = set()
    pending = list(members)
    while pending:
        for source in (value.defining_op for value in pending.pop().operands):
            is_new = source and source not in candidates and source not in members and source in order.positions
            if source and is_new and prepares_operands(source):
                candidates.add(source)
                pending.append(source)
    for op in sorted(candidates, key=order.positions.__getitem__, reverse=True):
        if is_logic(op) or all(members.issuperset(result.users) for result in op.results):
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
