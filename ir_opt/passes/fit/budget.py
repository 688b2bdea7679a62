"""`--fit-memory`: sets each function's target, and holds the result against the budget."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.functions import describe, functions
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.excess import error_at_peak, peaks_of
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.peak.profile import SpaceProfile
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.fit.blocks import SLACK, Fitter
from ir_opt.passes.minimize_peak_memory import MinimizePeakMemory
from ir_opt.units import Bytes, size_text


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
            self._fit(dict.fromkeys(functions(root)), self.max_extra_work, context)
            return
        peaks = peaks_of(root, context.arguments_of)
        # The plan rests on estimates of what loops, calls and dynamic sizes hold. If those were low, go all the way.
        extra_work = self.max_extra_work
        for budget in self.budget, None:
            unknown = {function: None for function, peak in peaks.items() if peak.is_lower_bound and budget is not None}
            too_high = {function: peak for function, peak in peaks.items() if peak.peak > self.budget}
            targets = {each: budget and self._as_planned(budget, each, too_high[each], context) for each in too_high}
            if targets := targets | unknown:
                extra_work = 0 if self._fit(targets, extra_work, context) else extra_work
                peaks = peaks_of(root, context.arguments_of)
        for function, peak in peaks.items():
            name, budget_text, reached = describe(function), size_text(self.budget), peak.bound_text(peak.peak)
            if peak.peak > self.budget:
                message = f"{name} does not fit in {budget_text}: the lowest peak reached is {reached}"
                context.report(error_at_peak(message, peak, context.analyses.of(function, self.conservative)))
            elif peak.is_lower_bound:
                message = (
                    f"{name} may not fit in {budget_text}, since its peak of {reached} depends on what is not "
                    "known here; --arg-shapes can give the sizes of its arguments"
                )
                context.report(Diagnostic("warning", message, function.position))

    def _as_planned(self, budget: int, function: Operation, peak: SpaceProfile, context: PassContext) -> int:
        """A plan counts dynamic sizes as estimated. Where the true ones are larger, it must aim as much lower."""
        ops, levels = context.analyses.of(function, self.conservative).order.ops, Levels(function)
        sizes = {ops[buffer.origin.position]: buffer.size for buffer in peak.buffers if buffer.size}
        dynamic = (op for op in sizes if is_empty_allocation(op) and op.operands)
        return min([budget, *(budget * levels.estimated_bytes(op.result) // sizes[op] for op in dynamic)])

    def _fit(self, targets: Mapping[Operation, int | None], extra_work: int, context: PassContext) -> bool:
        """None is as low as it can go, or for a private function as low as its callers need.

        Returns whether any work is now repeated.
        """
        fitter = Fitter(context, extra_work)
        analyses = {function: context.analyses.of(function, self.conservative) for function in targets}
        lowest = {each: fitter.lowest(each, analyses[each]) for each, target in targets.items() if target is None}
        for function, target in targets.items():
            if target is not None:
                fitter.limit(function, analyses[function], target)
            elif not (fitter.is_called(function) and is_private(function)):
                fitter.limit(function, analyses[function], int(lowest[function] * (1 + SLACK)))
        fitter.carry_out()
        return fitter.repeats_work
