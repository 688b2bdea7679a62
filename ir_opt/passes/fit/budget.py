"""`--fit-memory`: sets each function's target, and holds the result against the budget."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.functions import functions
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.fit.blocks import Fitter
from ir_opt.passes.minimize_peak_memory import MinimizePeakMemory
from ir_opt.units import Bytes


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
        fitter = Fitter(context, self.max_extra_work)
        for function in functions(root):
            analyses = context.analyses.of(function, self.conservative)
            lowest = fitter.lowest(function, analyses)
            fitter.limit(function, analyses, lowest + lowest // 32 if self.budget is None else self.budget)
        fitter.carry_out()
