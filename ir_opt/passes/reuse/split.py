"""Gives each life of a reused buffer an allocation of its own."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.fences import Fences
from ir_opt.analysis.lifetime.history import Access, History
from ir_opt.analysis.predicates import view_behind
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.cloning import IRMapping
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext


@dataclass(frozen=True)
class SplitBufferLifetimes(MemoryPass):
    """Free a buffer while its contents are dead, and allocate it again where it is overwritten."""

    name = "split-buffer-lifetimes"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        if not analyses.aliases.freed:  # mlir-opt's deallocation refuses a function that has some frees.
            return
        fences, added = analyses.fences, 0
        for buffer in analyses.histories:
            if count := _split(buffer, _lives(buffer, fences)):
                context.remark(buffer.op, f"{buffer.value.name or 'the buffer'} is split into {count + 1} lives")
                added += count
        context.statistics["allocations added"] += added


def _lives(buffer: History, fences: Fences) -> list[list[Access]]:
    """A life starts at each overwrite, unless something from an earlier life still leads to the buffer."""
    accesses = buffer.accesses
    tracked = next((index for index, access in enumerate(accesses) if access.loses_track), len(accesses))
    # A view that is an access cannot be repeated, so its uses tie later accesses to it.
    made_at = {user.results[0]: n for n, access in enumerate(accesses) for user in access.users if user.results}
    for view in buffer.views:
        if (source := _source(view)) in made_at:
            made_at[view.results[0]] = made_at[source]
    bounds, tied_to = [len(accesses)], len(accesses)
    for index in reversed(range(1, len(accesses))):
        access = accesses[index]
        used = (user.operands[number] for user, numbers in access.users.items() for number in numbers)
        tied_to = min(tied_to, *(made_at.get(value, index) for value in used))
        may_start = index <= min(tracked, tied_to) and buffer.starts_life(index)
        if may_start and not fences.in_way_of_allocation(buffer.op, buffer.graph.order.positions[access.op]):
            bounds.append(index)
    return [accesses[start:end] for start, end in pairwise([0, *reversed(bounds)])]


def _split(buffer: History, lives: list[list[Access]]) -> int:
    """The last life inherits the buffer's own free, or is returned in its place."""
    previous, views, allocation = buffer.value, set(buffer.views), buffer.op.interface(Allocation)
    for before, life in pairwise(lives):
        free = allocation.build_free(previous) if allocation else None
        if free is None:
            return 0
        renewed, start = IRMapping(), life[0].op
        previous = inherit_origin(Rewriter(InsertionPoint(start)).clone(buffer.op, renewed), start).result
        before[-1].end.insert(free)
        for access in life:
            for user, numbers in access.users.items():
                for number in numbers:
                    user.operands[number] = _renew(user.operands[number], access, renewed, views)
    if len(lives) > 1:
        buffer.erase_unused_views()
    return len(lives) - 1


def _renew(value: Value, access: Access, renewed: IRMapping, views: set[Operation]) -> Value:
    """This life's version of the buffer or of a view. A missing view is repeated before the access.

    A view that an access makes is that access's to renew, so it stays itself.
    """
    missing, source = [], value
    while source not in renewed and (view := source.defining_op) and view in views:
        missing.append(view)
        source = _source(view)
    if source in renewed:
        for view in reversed(missing):
            Rewriter(InsertionPoint(access.op)).clone(view, renewed)
    return renewed.lookup_or_default(value)


def _source(view: Operation) -> Value:
    effects = view_behind(view.results[0])
    assert effects and effects.viewed
    return effects.viewed
