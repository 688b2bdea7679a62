"""Plans the blocks of a module for their targets. A block in a loop or a callee gets what is left around it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ir_opt.analysis.function import FunctionAnalyses, ModuleAnalyses
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.interfaces import Call, RegionFlow
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.ir.values import Value
from ir_opt.passes.fit.plans import Loop, Planner, Search
from ir_opt.passes.fit.reading import BlockReading
from ir_opt.passes.fit.recompute import Recomputation, Remade
from ir_opt.passes.fit.tasks import Program, Task

_MOST_ROUNDS = 6
_SLACK = 1 / 32
"""Slices of a single row would save no more than this part of the peak, and are slow."""

Targets = Mapping[Operation, int | None]
"""For functions. None is as low as it can go, or for a private function as low as its callers need."""


class BlockPlan(NamedTuple):
    function: Operation
    reading: BlockReading
    remade: Sequence[Remade]
    program: Program
    """That of the reading, with those values made again."""
    steps: Sequence[Task | Loop]
    target: int
    """One that it reaches."""


class Planning(NamedTuple):
    """What all plans of one run share."""

    analyses: ModuleAnalyses
    conservative: bool
    extra_percent: int
    search: Search

    def of(self, function: Operation) -> FunctionAnalyses:
        return self.analyses.of(function, self.conservative)


class _Version(NamedTuple):
    """Of a block, with some values made again, and a target that it reaches."""

    planner: Planner
    remade: Sequence[Remade]
    spare_work: int
    target: int


class BlockSearch:
    """The search for how much of one block to make again. All but `is_above` still answers once the IR has changed."""

    def __init__(self, function: Operation, reading: BlockReading, start: int, planning: Planning) -> None:
        self.function, self.reading, self._search = function, reading, planning.search
        self.start = start
        """What the earlier blocks of its region leave alive."""
        spare_work = reading.program.work * planning.extra_percent // 100
        self._plain = _Version(Planner(reading.program, self._search), (), spare_work, 0)
        self._lowest: _Version | None = None

    def lowest(self) -> int:
        self._lowest = self._lowest or self._version_for(0)
        return self._lowest.target

    def reaches(self, target: int) -> bool:
        return self._plain.planner.reaches(target, self._plain.spare_work) or self.lowest() <= target

    def roots_in_the_way(self, target: int) -> set[Value | None]:
        """Of the buffers that are alive where no loop gets down to a target. An op that holds more has its own plan."""
        program = self.reading.program
        places = [place for place in self._plain.planner.obstacles(target) if not program.tasks[place].may_hold_more]
        return {
            buffer.root
            for buffer, first in program.first.items()
            if bisect_left(places, first) < bisect_right(places, program.last[buffer])
        }

    def is_above(self, target: int) -> bool:
        """As it stands, with the storage that it has or with the best."""
        reading = self.reading
        return max([reading.program.peak, *reading.levels.estimated_levels(reading.block)]) > target

    def plan(self, target: int) -> BlockPlan:
        """If it cannot get down to the target, it goes as low as it can."""
        lowest = self._lowest  # With little more than the least, there is no cheaper version to look for.
        version = lowest if lowest and target <= lowest.target * (1 + _SLACK) else self._version_for(target)
        planner, remade, spare_work, reached = version
        if target > reached and planner.reaches(target, spare_work):
            reached = target
        return BlockPlan(self.function, self.reading, remade, planner.program, planner.plan(reached), reached)

    def _version_for(self, target: int) -> _Version:
        """Makes more and more values again, until it reaches the target or gains no more."""
        planner, remade, spare_work, _ = self._plain
        best, lowest, idle_rounds = None, planner.program.peak, 0
        for _ in range(_MOST_ROUNDS):
            if target and planner.reaches(target, spare_work):
                return _Version(planner, remade, spare_work, target)
            lowest = planner.lowest(spare_work, lowest if planner.reaches(lowest, spare_work) else planner.program.peak)
            if best is None or lowest < best.target * 0.97:
                best = _Version(planner, remade, spare_work, lowest)
            elif (idle_rounds := idle_rounds + 1) == 2:
                break
            recomputation = Recomputation(planner.program, planner.bottleneck(lowest))
            program = recomputation.run(lowest - target, spare_work * 3 // 4)
            if not recomputation.remade:
                break
            spare_work -= program.work - planner.program.work
            planner, remade = Planner(program, self._search), [*remade, *recomputation.remade]
        assert best
        return best


class ModuleReading:
    """Of some functions and all that they call."""

    def __init__(self, functions: Iterable[Operation], planning: Planning) -> None:
        self._planning = planning
        self.inside: dict[Operation, list[BlockSearch]] = {}
        """For each function and region op. One comes after all that it runs."""
        self.callees: dict[Operation, Operation] = {}
        """By call."""
        for function in planning.analyses.with_callees(functions):
            self._read(function, planning.of(function))

    def _read(self, holder: Operation, analyses: FunctionAnalyses) -> None:
        def held_inside(op: Operation) -> int:
            if op.implements(Call) and (callee := analyses.calls.callee(op)):
                self.callees[op] = callee
            elif op.implements(RegionFlow):
                self._read(op, analyses)
            return self.lowest(op)

        blocks = []
        for region in holder.regions:
            level = 0
            for block in analyses.order.blocks(region):
                reading = BlockReading(block, analyses.dependences, Levels(analyses.function), held_inside)
                blocks.append(BlockSearch(analyses.function, reading, level, self._planning))
                level += reading.program.between[-1]
        self.inside[holder] = blocks

    def lowest(self, op: Operation) -> int:
        """The least that it can be made to hold inside. A call that closes a cycle counts as nothing."""
        blocks = self.inside.get(self.callees.get(op, op), ())
        return max((block.start + block.lowest() for block in blocks), default=0)


class ModulePlan:
    """It changes no IR, and holds only until something does."""

    def __init__(self, reading: ModuleReading, targets: Targets, ceilings: Mapping[Operation, int] = {}) -> None:
        """A function with no target goes at least as low as its ceiling, if it can."""
        self._reading = reading
        self.blocks: list[BlockPlan] = []
        """Of the blocks that are to change, outer ones first."""
        self.missed: set[Operation] = set()
        """The functions and region ops that stay above their limits."""
        self.targets: dict[Operation, int] = {}
        """In bytes, of the functions that have one of their own."""
        called = set(reading.callees.values())
        for function, target in targets.items():
            if target is not None:
                self.targets[function] = target
            elif not (function in called and is_private(function)):
                low = int(reading.lowest(function) * (1 + _SLACK))
                self.targets[function] = min(low, ceilings.get(function, low))
        self._limits = dict(self.targets)
        for holder in reversed(reading.inside):
            if holder in self._limits:
                self._plan(holder, self._limits[holder])

    def _limit(self, op: Operation, target: int) -> None:
        holder = self._reading.callees.get(op, op)
        self._limits[holder] = min(target, self._limits.get(holder, target))

    def _plan(self, holder: Operation, limit: int) -> None:
        for block in self._reading.inside[holder]:
            plan = block.plan(limit - block.start)
            if plan.target > limit - block.start:
                self.missed.add(holder)
            if plan.program.sizes and block.is_above(plan.target):
                self.blocks.append(plan)
            for step, level in zip(plan.steps, plan.program.levels_around(plan.steps), strict=True):
                if isinstance(step, Task) and step.may_hold_more:
                    self._limit(step.op, plan.target - level)
