"""`--fit-memory`: sets each function's target, and holds the result against the budget."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.peak.excess import error_at_peak, peaks_of
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.peak.profile import SpaceProfile
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.fit.blocks import ModulePlan, Planning, Targets
from ir_opt.passes.fit.explain import explain
from ir_opt.passes.fit.plans import Search
from ir_opt.passes.fit.splits import plan_with_splits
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
        planning = Planning(context.analyses, self.conservative, self.max_extra_work, Search())
        if self.budget is None:
            _fit(dict.fromkeys(functions(root)), planning, context)
            return
        peaks = peaks_of(root, context.arguments_of)
        targets = {
            function: None if peak.is_lower_bound else self.budget
            for function, peak in peaks.items()
            if peak.is_lower_bound or peak.peak > self.budget
        }
        if not targets:
            return
        if all(map(_is_counted_exactly, targets)):
            _fit(targets, planning, context)
            peaks = peaks_of(root, context.arguments_of)
        else:
            peaks = _fit_by_trials(root, targets, self.budget, planning, context)
        for function, peak in peaks.items():
            self._judge(function, peak, self.budget, context)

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


def _fit(targets: Targets, planning: Planning, context: PassContext) -> ModulePlan:
    plan = plan_with_splits(targets, planning, context)
    explain(plan.blocks, context)
    write(plan.blocks)
    return plan


def _fit_by_trials(
    root: Operation, targets: Targets, budget: int, planning: Planning, context: PassContext
) -> dict[Operation, SpaceProfile]:
    """A plan only estimates what loops, calls and dynamic sizes hold, so it may take a lower target to meet the
    budget. Returns the peaks of the plan that is kept."""
    for number in count(1):
        trial = Trial(planning.analyses.with_callees(targets))
        plan = _fit(targets, planning, trial.context)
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


def _is_counted_exactly(function: Operation) -> bool:
    """It is one block, whose sizes are static, with no call and no region that allocates."""
    blocks, levels = [block for region in function.regions for block in region.blocks], Levels(function)
    changes = map(levels.change_at, blocks[0])
    return len(blocks) == 1 and all(change.is_exact and isinstance(change.allocated, int) for change in changes)
