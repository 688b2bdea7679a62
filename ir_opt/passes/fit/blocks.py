"""Brings the blocks of a module down to their targets. A block in a loop or a callee gets what is left around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.blocks import Block
from ir_opt.ir.interfaces import Call, RegionFlow
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_unused
from ir_opt.passes.fit.explain import explain
from ir_opt.passes.fit.plans import Planner, Search
from ir_opt.passes.fit.reading import BlockReading
from ir_opt.passes.fit.recompute import Recomputation, Remade
from ir_opt.passes.fit.tasks import Task
from ir_opt.passes.fit.writing import BlockWriter

_MOST_ROUNDS = 6
SLACK = 1 / 32
"""Slices of a single row would save no more than this part of the peak, and are slow."""


class _Version(NamedTuple):
    """Of a block, with some values made again, and a target that it reaches."""

    planner: Planner
    remade: Sequence[Remade]
    spare_work: int
    target: int


class _Block:
    def __init__(self, block: Block, analyses: FunctionAnalyses, fitter: Fitter) -> None:
        self._fitter, self._analyses, self._levels = fitter, analyses, Levels(analyses.function)
        self._reading = BlockReading(block, analyses.dependences, self._levels, lambda op: fitter.lowest(op, analyses))
        self.program = program = self._reading.program
        self._plain = _Version(Planner(program, fitter.search), (), program.work * fitter.extra_percent // 100, 0)
        self._best: _Version | None = None

    def lowest(self) -> int:
        self._best = self._best or self._version_for(0)
        return self._best.target

    def _version_for(self, target: int) -> _Version:
        """Makes more and more values again, until it reaches the target or gains no more."""
        planner, remade, spare_work, _ = self._plain
        best, enough, idle_rounds = None, self.program.peak, 0
        for _ in range(_MOST_ROUNDS):
            if target and planner.reaches(target, spare_work):
                return _Version(planner, remade, spare_work, target)
            enough = enough if planner.reaches(enough, spare_work) else planner.program.peak
            lowest = enough = planner.lowest(spare_work, enough)
            if best is None or lowest < best.target * 0.97:
                best = _Version(planner, remade, spare_work, lowest)
            elif (idle_rounds := idle_rounds + 1) == 2:
                break
            recomputation = Recomputation(planner.program, planner.bottleneck(lowest))
            program = recomputation.run(lowest - target, spare_work * 3 // 4)
            if not recomputation.remade:
                break
            spare_work -= program.work - planner.program.work
            planner, remade = Planner(program, self._fitter.search), [*remade, *recomputation.remade]
        assert best
        return best

    def fit(self, target: int) -> bool:
        """Returns whether it gets down to the target. If not, it goes as low as it can."""
        best = self._best  # With little more than the least, there is no cheaper version to look for.
        version = best if best and target <= best.target * (1 + SLACK) else self._version_for(target)
        if version.planner.reaches(max(target, version.target), version.spare_work):
            version = version._replace(target=max(target, version.target))
        program, target, is_reached = version.planner.program, version.target, version.target <= target
        steps = version.planner.plan(target)
        if program.sizes and max(self.program.peak, *self._levels.estimated_levels(self._reading.block)) > target:
            explain(version.remade, steps, program, self._fitter.context)
            self._fitter.plans.append(lambda: BlockWriter(self._reading, self._levels).write(program, steps, target))
        for step, level in zip(steps, program.levels_around(steps), strict=True):
            if isinstance(step, Task) and step.may_hold_more:
                self._fitter.limit(step.op, self._analyses, target - level)
        return is_reached


class Fitter:
    """Give each function's `limit`, and then `carry_out` all at once. Until then the IR must not change."""

    def __init__(self, context: PassContext, extra_percent: int) -> None:
        self.context, self.extra_percent, self.search = context, extra_percent, Search()
        self.plans: list[Callable[[], list[Operation | None]]] = []
        self._blocks: dict[Operation, list[tuple[int, _Block]]] = {}
        """Of an op's regions, each with the level at its start. An op comes after all that it runs."""
        self._entered: set[Operation] = set()
        self._callees: set[Operation] = set()
        self._limits: dict[Operation, int] = {}

    def lowest(self, op: Operation, analyses: FunctionAnalyses) -> int:
        """The least that an op can be made to hold inside."""
        holder = self._enter(op, analyses)
        return max((start + block.lowest() for start, block in self._blocks.get(holder, ())), default=0)

    def is_called(self, function: Operation) -> bool:
        return function in self._callees

    def limit(self, op: Operation, analyses: FunctionAnalyses, target: int) -> None:
        holder = self._enter(op, analyses)
        self._limits[holder] = min(target, self._limits.get(holder, target))

    def _enter(self, op: Operation, analyses: FunctionAnalyses) -> Operation:
        """Returns the op whose regions run: itself, or its callee."""
        if op.implements(Call) and (callee := analyses.calls.callee(op)):
            self._callees.add(callee)
            op, analyses = callee, self.context.analyses_like(analyses)(callee)
        if op not in self._entered and (op is analyses.function or op.implements(RegionFlow)):
            self._entered.add(op)
            found = []
            for region in op.regions:
                level = 0
                for block in analyses.order.blocks(region):
                    found.append((level, reading := _Block(block, analyses, self)))
                    level += reading.program.between[-1]
            self._blocks[op] = found
        return op

    def carry_out(self) -> set[Operation]:
        """Returns the ops that stay above their limits."""
        missed = set()
        for op, blocks in reversed(self._blocks.items()):
            for start, block in blocks if op in self._limits else ():
                if not block.fit(self._limits[op] - start):
                    missed.add(op)
        # Inner blocks first, since an outer one may replace what they name. Until then, all that it names must stay.
        erase_unused([op for plan in reversed(self.plans) for op in plan()])
        return missed
