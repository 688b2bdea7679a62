"""`--fit-memory`: sets each function's target, and holds the result against the budget."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.peak.excess import error_at_peak, peaks_of
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.peak.profile import SpaceProfile
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.fit.blocks import ModulePlan, Targets
from ir_opt.passes.fit.explain import explain
from ir_opt.passes.fit.parts import split_into_parts
from ir_opt.passes.fit.trials import Trial
from ir_opt.passes.fit.writing import write
from ir_opt.passes.minimize_peak_memory import MinimizePeakMemory
from ir_opt.units import Bytes, size_text

_MOST_TRIALS = 4
"""After these, a function that still does not fit goes as low as it can."""


@dataclass(frozen=True)
class _Options(BufferPass):
    budget: Bytes | None = field(default=None, metadata={"help": "As 4MiB, 4MB or 512k. Default: as low as it can."})
    max_extra_work: int = field(default=10, metadata={"help": "How much arithmetic may be repeated, in percent."})

    def __post_init__(self) -> None:
        if self.max_extra_work < 0:
            raise MLIRError(f"option 'max-extra-work' of pass '{self.name}' takes a percentage of 0 or more")


@dataclass(frozen=True)
class FitMemory(_Options, CompositePass):
    """Minimize the peak, then run ops slice by slice and recompute values until it fits a budget."""

    name = "fit-memory"

    def stages(self) -> Sequence[Pass]:
        *lowering, sharing = MinimizePeakMemory(self.conservative).stages()
        return [*lowering, SliceAndRecompute(self.conservative, self.budget, self.max_extra_work), sharing]


@dataclass(frozen=True)
class SliceAndRecompute(_Options):
    """The stage that `--fit-memory` adds to those of `--minimize-peak-memory`."""

    name = "fit-memory"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        if self.budget is None:
            self._split(functions(root), context)
            self._fit(dict.fromkeys(functions(root)), context)
            return
        peaks = peaks_of(root, context.arguments_of)
        targets = {
            function: None if peak.is_lower_bound else self.budget
            for function, peak in peaks.items()
            if peak.is_lower_bound or peak.peak > self.budget
        }
        if not targets:
            return
        self._split(targets, context)
        if all(map(_is_counted_exactly, targets)):
            self._fit(targets, context)
            peaks = peaks_of(root, context.arguments_of)
        else:
            peaks = self._fit_by_trials(root, targets, self.budget, context)
        for function, peak in peaks.items():
            self._judge(function, peak, self.budget, context)

    def _split(self, callers: Iterable[Operation], context: PassContext) -> None:
        for function in context.analyses.with_callees(callers):
            split_into_parts(context.analyses.of(function, self.conservative).dependences, context)

    def _plan(self, targets: Targets) -> ModulePlan:
        return ModulePlan(targets, self.conservative, self.max_extra_work)

    def _fit(self, targets: Targets, context: PassContext) -> None:
        blocks = self._plan(targets).blocks
        explain(blocks, context)
        write(blocks)

    def _fit_by_trials(
        self, root: Operation, targets: Targets, budget: int, context: PassContext
    ) -> dict[Operation, SpaceProfile]:
        """A plan only estimates what loops, calls and dynamic sizes hold, so it may take a lower target to meet the
        budget. Returns the peaks of the plan that is kept."""
        for number in count(1):
            trial = Trial(plan := self._plan(targets))
            peaks = peaks_of(root, context.arguments_of)
            over = {function: peak.peak for function, peak in peaks.items() if peak.peak > budget}
            lower: Targets = {
                function: int(target * (budget / peak) ** number)
                for function, peak in over.items()
                if number < _MOST_TRIALS and function not in plan.missed and (target := targets.get(function))
            }
            following = {**targets, **(lower or dict.fromkeys(over))}
            if following == targets or number > _MOST_TRIALS:
                break
            trial.take_back()
            targets = following
        trial.keep(context)
        return peaks

    def _judge(self, function: Operation, peak: SpaceProfile, budget: int, context: PassContext) -> None:
        name, reached = describe(function), peak.bound_text(peak.peak)
        if peak.peak > budget:
            message = f"{name} does not fit in {size_text(budget)}: the lowest peak reached is {reached}"
            context.report(error_at_peak(message, peak, context.analyses.of(function, self.conservative)))
        elif peak.is_lower_bound:
            message = (
                f"{name} may not fit in {size_text(budget)}, since its peak of {reached} depends on what is not "
                "known here; --arg-shapes can give the sizes of its arguments"
            )
            context.report(Diagnostic("warning", message, function.position))


def _is_counted_exactly(function: Operation) -> bool:
    """It is one block, whose sizes are static, with no call and no region that allocates."""
    blocks, levels = [block for region in function.regions for block in region.blocks], Levels(function)
    changes = map(levels.change_at, blocks[0])
    return len(blocks) == 1 and all(change.is_exact and isinstance(change.allocated, int) for change in changes)
