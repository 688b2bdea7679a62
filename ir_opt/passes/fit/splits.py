"""Decides which buffers `parts` splits, by planning with and without.

It splits all that it can, to learn how low that gets, and then tries to get as low with fewer.
Invariant: a block has a split only if the plan rewrites it for a target that it cannot reach without any. So the
padding of the parts raises no peak.
Not tried: each split on its own, which would take a plan for each.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.fit.blocks import BlockSearch, ModulePlan, ModuleReading, Planning, Targets
from ir_opt.passes.fit.parts import has_parts, split_into_parts
from ir_opt.passes.fit.trials import Trial


class _Candidate(NamedTuple):
    """A buffer, as it was before any split."""

    block: BlockSearch
    root: Value
    place: int
    """Of its allocation, among the ops of the function. Unlike the op, this outlasts a trial."""


def plan_with_splits(targets: Targets, planning: Planning, context: PassContext) -> ModulePlan:
    """The plan is for the IR as this leaves it."""
    reading = ModuleReading(targets, planning)
    candidates = list(_candidates_in(reading, planning))
    if not candidates:
        return ModulePlan(reading, targets)
    if None not in targets.values() and not (plan := ModulePlan(reading, targets)).missed:
        return plan
    attempt = _Attempt(candidates, targets, planning, {})
    gaining, in_the_way = attempt.gaining(), attempt.in_the_way()
    attempt = attempt.again_with(in_the_way)
    # A buffer that is not in the way may feed one that is, and have to join its loop.
    if too_high := set(planning.analyses.with_callees(each for each in targets if each in attempt.plan.missed)):
        kept = set(in_the_way)
        attempt = attempt.again_with([each for each in gaining if each in kept or each.block.function in too_high])
    while (gaining := attempt.gaining()) != attempt.split:  # To take some back may leave more room for the others.
        attempt = attempt.again_with(gaining)
    attempt.trial.keep(context)
    return attempt.plan


def _candidates_in(reading: ModuleReading, planning: Planning) -> Iterator[_Candidate]:
    """All buffers of each block in which one has parts, and the last first, since one split may allow another."""
    places_in = cache(lambda function: {op: place for place, op in enumerate(ops_in(function))})
    for block in (block for blocks in reading.inside.values() for block in blocks):
        allocations = [op for op in block.reading.block if is_empty_allocation(op)]
        if any(has_parts(op, planning.of(block.function).dependences) for op in allocations):
            yield from (_Candidate(block, op.result, places_in(block.function)[op]) for op in reversed(allocations))


class _Attempt:
    """Splits those of the candidates that have parts, and plans."""

    def __init__(
        self, candidates: Sequence[_Candidate], targets: Targets, planning: Planning, ceilings: Mapping[Operation, int]
    ) -> None:
        self._targets, self._planning = targets, planning
        functions = dict.fromkeys(each.block.function for each in candidates)
        dependences = {function: planning.of(function).dependences for function in functions}
        ops = {function: ops_in(function) for function in functions}
        allocations: dict[_Candidate, Operation] = {each: ops[each.block.function][each.place] for each in candidates}
        blocks = {each: allocation.block for each, allocation in allocations.items()}
        self.trial, self.split = Trial(functions), list[_Candidate]()
        for each, allocation in allocations.items():
            if split_into_parts(allocation, dependences[each.block.function], self.trial.context):
                self.split.append(each)
        self.plan = ModulePlan(ModuleReading(targets, planning), targets, ceilings)
        reached = {plan.reading.block: plan.target for plan in self.plan.blocks}
        self._reached = {each.block: reached[block] for each in self.split if (block := blocks[each]) in reached}

    def again_with(self, candidates: Sequence[_Candidate]) -> _Attempt:
        """It aims as low as this one, which ends here."""
        if candidates == self.split:
            return self
        self.trial.take_back()
        return _Attempt(candidates, self._targets, self._planning, self.plan.targets)

    def gaining(self) -> list[_Candidate]:
        """The splits in the blocks that cannot get as low without any."""
        blocks = {block for block, target in self._reached.items() if not block.reaches(target)}
        return [each for each in self.split if each.block in blocks]

    def in_the_way(self) -> list[_Candidate]:
        """Of those, the buffers that are alive where their block would stay too high."""
        roots_of = cache(lambda block: block.roots_in_the_way(self._reached[block]))
        return [each for each in self.gaining() if each.root in roots_of(each.block)]
