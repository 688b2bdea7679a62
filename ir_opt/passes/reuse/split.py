"""Gives each life of a reused buffer an allocation of its own."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.lifetime.history import LocalBuffer, Step, local_buffers
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping
from ir_opt.ir.interfaces import Effects, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.values import Value
from ir_opt.passes.alias_pass import BufferPass
from ir_opt.passes.base import PassContext


@dataclass(frozen=True)
class SplitBufferLifetimes(BufferPass):
    """Free a buffer while its contents are dead, and allocate it again where it is overwritten."""

    name = "split-buffer-lifetimes"

    def rewrite(self, graph: AliasGraph, context: PassContext) -> bool:
        reused = (buffer for buffer in local_buffers(graph) if any(step.overwrites for step in buffer.steps[1:]))
        added = sum(_split(buffer, _lives(buffer)) for buffer in reused)
        context.statistics["allocations added"] += added
        return added > 0


def _lives(buffer: LocalBuffer) -> list[list[Step]]:
    """A life starts at each overwrite, unless something from an earlier life still leads to the buffer."""
    steps = buffer.steps
    tracked = next((index for index, step in enumerate(steps) if step.loses_track), len(steps))
    # A view that is a step cannot be repeated, so its uses tie later steps to it.
    made_at = {user.results[0]: index for index, step in enumerate(steps) for user in step.users if user.results}
    for view in buffer.views:
        if (source := _source(view)) in made_at:
            made_at[view.results[0]] = made_at[source]
    bounds, tied_to = [len(steps)], len(steps)
    for index in reversed(range(1, len(steps))):
        step = steps[index]
        used = (user.operands[number] for user in step.users for number in step.operands(user))
        tied_to = min(tied_to, *(made_at.get(value, index) for value in used))
        if index <= min(tracked, tied_to) and step.overwrites:
            bounds.append(index)
    return [steps[start:end] for start, end in pairwise([0, *reversed(bounds)])]


def _split(buffer: LocalBuffer, lives: list[list[Step]]) -> int:
    """The last life inherits the buffer's own free, or is returned in its place."""
    previous, views = buffer.value, set(buffer.views)
    for before, life in pairwise(lives):
        free = buffer.allocation.build_free(previous)
        if free is None:
            return 0
        renewed = IRMapping()
        previous = Rewriter(InsertionPoint(life[0].op)).clone(buffer.op, renewed).results[0]
        before[-1].end.insert(free)
        for step in life:
            for user in step.users:
                for number in step.operands(user):
                    user.operands[number] = _renew(user.operands[number], step, renewed, views)
    if len(lives) > 1:
        buffer.erase_unused_views()
    return len(lives) - 1


def _renew(value: Value, step: Step, renewed: IRMapping, views: set[Operation]) -> Value:
    """This life's version of the buffer or of a view. A missing view is repeated before `step`.

    A view that a step makes is that step's to renew, so it stays itself.
    """
    missing, source = [], value
    while source not in renewed and (view := source.defining_op) and view in views:
        missing.append(view)
        source = _source(view)
    if source in renewed:
        for view in reversed(missing):
            Rewriter(InsertionPoint(step.op)).clone(view, renewed)
    return renewed.lookup_or_default(value)


def _source(view: Operation) -> Value:
    effects = view.interface(Effects)
    assert effects
    return select(effects.views, view)[0]
