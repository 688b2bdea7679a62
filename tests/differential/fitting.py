"""Checks `--fit-memory`: with no budget, again on its own result, and with a random budget."""

from random import Random

from differential.check import Mismatch, distinct_inputs
from differential.lifetimes import findings
from differential.oracle import Fault, execute
from differential.report import is_counted_exactly, may_assume_a_free, reported_peak
from ir_opt import MLIRError, Module
from ir_opt.ir.rewriter import clone_operation
from ir_opt.passes.manager import Watcher, run_passes
from ir_opt.passes.pipeline import parse_pipeline

FIT = "fit-memory"


class _Run(Watcher):
    """Of a pass, on a copy of a module. It is told the sizes that `@entry` will be given."""

    def __init__(self, module, pass_text, known):
        super().__init__()
        self.module, self.text, self._known = Module(clone_operation(module.operation)), pass_text, known
        self.doubts_entry = self.has_fitted = self.has_split = False
        try:
            run_passes(parse_pipeline(f"builtin.module({pass_text})"), self.module.operation, self)
        except MLIRError as error:
            raise Mismatch("error", f"{pass_text}: {error}") from error

    def report(self, diagnostic):
        self.errors += [diagnostic] * (diagnostic.severity == "error")
        self.doubts_entry |= "@entry may not fit" in diagnostic.message

    def arguments_of(self, function):
        return self._known if function.symbol_name == "entry" else ()

    def finished(self, statistics):
        self.has_split = bool(statistics["buffers split into parts"])
        self.has_fitted = self.has_split or bool(statistics["loops made"] or statistics["values recomputed"])


class Fitted:
    """A program, and the options that a seed picks for it. Raises `Fault` or `MLIRError` if it is itself wrong."""

    def __init__(self, program, seed):
        self._module, self._seed = Module.parse(program) if isinstance(program, str) else program, seed
        self._arguments = Random(seed).choice(distinct_inputs(self._module))
        self._known = None, None, None, *self._arguments[3:]
        (self._before,) = execute(self._module.operation, [self._arguments])
        self.results = []
        """The modules in which something was sliced or recomputed."""

    def check(self, name=FIT):
        """Returns whether the pass did more than minimize. Raises `Mismatch`."""
        random = Random(self._seed)
        extra_work = f"max-extra-work={random.choice([0, 10, 50, 100, 1000])}"
        minimized = _Run(self._module, "minimize-peak-memory", self._known).module
        lowest = _Run(self._module, f"{name}{{{extra_work}}}", self._known)
        self._judge(lowest, minimized)
        if not lowest.has_fitted:
            return False
        self._judge(_Run(Module.parse(str(lowest.module)), name, self._known), lowest.module)
        peaks = [reported_peak(each, self._known) for each in (lowest.module, minimized)]
        budget = random.randint(*sorted(peaks)) if all(peaks) else random.randint(1, self._before.peak_buffer_bytes + 1)
        run = _Run(self._module, f"{name}{{budget={budget} {extra_work}}}", self._known)
        peak = self._judge(run, minimized)
        if all(peaks) and budget >= peaks[0] and any("@entry" in error.message for error in run.errors):
            raise self._mismatch(run, "budget refused", f"with no budget it reaches {peaks[0]}")
        if peak > budget and not (run.errors or run.doubts_entry or may_assume_a_free(run.module)):
            raise self._mismatch(run, "budget not met", f"the peak is {peak}")
        return True

    def lowest(self):
        """The report's peak after the pass, or None if that is only a bound, and whether it split a buffer."""
        run = _Run(self._module, FIT, self._known)
        return reported_peak(run.module, self._known), run.has_split

    def _judge(self, run, baseline):
        """Returns the peak, as a budget counts it."""
        self.results += [run.module] * run.has_fitted
        try:
            (after,) = execute(run.module.operation, [self._arguments])
        except Fault as fault:
            raise self._mismatch(run, str(fault), str(fault.op).splitlines()[0].strip()) from fault
        if after.output != self._before.output:
            raise self._mismatch(run, "other output", "some bits differ")
        if after.leaked_bytes.total() > self._before.leaked_bytes.total():
            raise self._mismatch(run, "new leak", dict(after.leaked_bytes))
        if (errors := findings(run.module, "error")) and not findings(self._module, "error"):
            raise self._mismatch(run, "new lifetime error", errors[0].render())
        if self._has_one_peak(baseline):
            (old,) = execute(baseline.operation, [self._arguments])
            if after.peak_bytes > old.peak_bytes:
                raise self._mismatch(run, "higher peak", f"{old.peak_bytes} became {after.peak_bytes}")
        return after.peak_buffer_bytes

    def _has_one_peak(self, module):
        """The plan is for the worst path and for large sizes, so another may hold more than it did."""
        allocations = (op for op in module.operation.walk() if op.name == "memref.alloc")
        is_static = not any(op.operands for op in allocations)
        return is_static and all(self._arguments[3:]) and is_counted_exactly(str(module), self._arguments[3:])

    def _mismatch(self, run, kind, detail):
        mismatch = Mismatch(kind, f"{run.text}, with arguments {self._arguments}: {detail}")
        mismatch.after = run.module
        return mismatch
