"""`--fit-memory`: sets each function's target, and holds the result against the budget."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.peak.excess import error_at_peak, peaks_of
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.peak.profile import SpaceProfile
from ir_opt.ir.cloning import clone_operation
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.fit.blocks import SLACK, Fitter
from ir_opt.passes.minimize_peak_memory import MinimizePeakMemory
from ir_opt.units import Bytes, size_text

_MOST_TRIALS = 4

_Targets = Mapping[Operation, int | None]
"""For functions. None is as low as it can go, or for a private function as low as its callers need."""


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
    name = "fit-memory"

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        if self.budget is None:
            self._fit(dict.fromkeys(functions(root)), context)
            return
        peaks = peaks_of(root, context.arguments_of)
        targets = {
            function: None if peak.is_lower_bound else self.budget
            for function, peak in peaks.items()
            if peak.is_lower_bound or peak.peak > self.budget
        }
        if targets:
            is_exact = all(map(_is_counted_exactly, targets))
            self._fit(targets if is_exact else self._corrected(root, targets, self.budget, context), context)
            for function, peak in peaks_of(root, context.arguments_of).items():
                self._judge(function, peak, self.budget, context)

    def _fit(self, targets: _Targets, context: PassContext) -> set[Operation]:
        """Returns the functions that it has no plan for."""
        fitter = Fitter(context, self.max_extra_work)
        analyses = {function: context.analyses.of(function, self.conservative) for function in targets}
        lowest = {each: fitter.lowest(each, analyses[each]) for each, target in targets.items() if target is None}
        for function, target in targets.items():
            if target is not None:
                fitter.limit(function, analyses[function], target)
            elif not (fitter.is_called(function) and is_private(function)):
                fitter.limit(function, analyses[function], int(lowest[function] * (1 + SLACK)))
        return fitter.carry_out()

    def _corrected(self, root: Operation, targets: _Targets, budget: int, context: PassContext) -> _Targets:
        """A plan only estimates what loops, calls and dynamic sizes hold. So it is tried on copies, ever lower."""
        for trial in range(1, _MOST_TRIALS + 1):
            copy = clone_operation(root)
            twins = dict(zip(functions(root), functions(copy), strict=True))
            missed = self._fit({twins[function]: target for function, target in targets.items()}, PassContext())
            found = peaks_of(copy, context.arguments_of)
            over = {each: peak.peak for each, twin in twins.items() if (peak := found.get(twin)) and peak.peak > budget}
            copy.erase()
            aims = {each: aim for each in over if twins[each] not in missed and (aim := targets.get(each))}
            lower = {each: int(aim * (budget / over[each]) ** trial) for each, aim in aims.items()}
            if not lower:
                break
            targets = {**targets, **lower}
        return {**targets, **dict.fromkeys(over)}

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
    blocks, levels = [block for region in function.regions for block in region.blocks], Levels(function)
    changes = map(levels.change_at, blocks[0])
    return len(blocks) == 1 and all(change.is_exact and isinstance(change.allocated, int) for change in changes)
