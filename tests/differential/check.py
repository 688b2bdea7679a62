"""Compares what a program does before and after a pass, and its peak with the memory report's."""

import warnings
from itertools import compress
from pathlib import Path

from differential.generator import INPUTS
from differential.lifetimes import CHECKER, false_alarms, findings
from differential.oracle import Fault, execute
from differential.report import is_counted_exactly, may_assume_a_free, reported_peak
from ir_opt import MLIRError, Module, load_ops
from ir_opt.ir.rewriter import clone_operation
from ir_opt.passes.manager import PassManager

LIVENESS = "optimize-allocation-liveness"
HOISTING_PASSES = ["buffer-hoisting", "buffer-loop-hoisting"]
"""They trade memory for time, so they may raise the peak."""
ARENA = "plan-arena"
PASSES = [
    LIVENESS,
    "sink-allocations",
    "split-buffer-lifetimes",
    "rematerialize-fills",
    "reuse-buffers-in-place",
    "resolve-buffer-sizes",
    "hand-over-loop-buffers",
    "sink-into-loops",
    "fold-producers",
    "fuse-elementwise",
    "forward-copies",
    "reorder-ops",
    "share-buffers",
    "minimize-peak-memory",
    *HOISTING_PASSES,
    "promote-buffers-to-stack",
    ARENA,
]
REPORT = "memory-report"
CHECKS = [*PASSES, REPORT, CHECKER]
_READ_BACK = "minimize-peak-memory"
"""Printing and parsing cost more than all the rest, so only this pass's result goes through its text."""

LIBRARY = Path(__file__).with_name("library.toml")
load_ops(LIBRARY)


class Mismatch(Exception):
    """A pass did what it must not, or the report is wrong."""

    def __init__(self, kind, detail):
        super().__init__(f"{kind}: {detail}")
        self.kind = kind
        self.after = None
        """The module as the pass left it, if there is one."""


def snapshot(module):
    """Differs after any change to the module, and costs far less than its text."""
    return [(op, op.prototype, op.block, *op.operands) for op in module.operation.walk()]


def _transform(module, pass_name):
    """Returns the changed module, or None if the pass did nothing."""
    before = snapshot(module)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* frees nothing")  # Some programs leak on purpose.
        PassManager.parse(f"builtin.module({pass_name})").run(module)
    return None if snapshot(module) == before else module


def distinct_inputs(module):
    """One of those that differ only in arguments that the program does not use."""
    functions = {op.attributes["sym_name"].value: op for op in module.operation.regions[0].blocks[0]}
    used = [bool(argument.users) for argument in functions["entry"].regions[0].blocks[0].arguments]
    return list({tuple(compress(arguments, used)): arguments for arguments in reversed(INPUTS)}.values())[::-1]


class Subject:
    """A program and how it behaves. Raises `Fault` or `MLIRError` if the program is itself wrong."""

    def __init__(self, program):
        """It is text or a module."""
        self._module = Module.parse(program) if isinstance(program, str) else program
        self._inputs = distinct_inputs(self._module)
        self._outcomes = list(execute(self._module.operation, self._inputs))
        self._unchanged_copy = None

    def check(self, name):
        """Returns whether there was anything to compare: a changed program, or a figure. Raises `Mismatch`."""
        if name == CHECKER:
            if alarms := false_alarms(self._module):
                raise Mismatch(f"false {alarms[0].severity}", alarms[0].render())
            return False
        return self._check_report() if name == REPORT else self.transformed(name) is not None

    def transformed(self, pass_name):
        """The program after the pass, or None if that is the same one. Raises `Mismatch`."""
        copy, self._unchanged_copy = self._unchanged_copy or Module(clone_operation(self._module.operation)), None
        module = None
        try:
            if (module := _transform(copy, pass_name)) is None:
                self._unchanged_copy = copy
                return None
            if pass_name == _READ_BACK:
                module = Module.parse(str(module))
            outcomes = execute(module.operation, self._inputs)
            for arguments, expected in zip(self._inputs, self._outcomes, strict=True):
                self._compare(outcomes, arguments, expected, pass_name)
            # A second judge, which also sees the paths that no input takes.
            if (errors := findings(module, "error")) and not findings(self._module, "error"):
                raise Mismatch("new lifetime error", errors[0].render())
            if pass_name == LIVENESS and _transform(module, pass_name) is not None:
                raise Mismatch("not finished", "a second run changes the program again")
        except MLIRError as error:
            raise Mismatch("error", error) from error
        except Mismatch as mismatch:
            mismatch.after = module
            raise
        return module

    def _check_report(self):
        """The report is told the sizes, and then the conditions too."""
        if may_assume_a_free(self._module):
            return False
        has_figure, text = False, str(self._module)
        for arguments, outcome in zip(self._inputs, self._outcomes, strict=True):
            sizes = arguments[3:]
            is_exact = is_counted_exactly(text, sizes)
            for known in (None, None, None, *sizes), arguments:
                if (reported := reported_peak(self._module, known)) is None:
                    continue
                has_figure, measured = True, outcome.peak_buffer_bytes
                if reported < measured or (reported > measured and is_exact):
                    detail = f"told {known}, it gives {reported}; with arguments {arguments} the peak is {measured}"
                    raise Mismatch(f"report too {'low' if reported < measured else 'high'}", detail)
        return has_figure

    def _compare(self, outcomes, arguments, before, pass_name):
        try:
            after = next(outcomes)
        except Fault as fault:
            place = f", in {str(fault.op).splitlines()[0].strip()}" if fault.op else ""
            raise Mismatch(str(fault), f"with arguments {arguments}{place}") from fault

        def leak(outcome):
            if pass_name not in HOISTING_PASSES:
                return outcome.leaked_bytes.total()
            # An allocation that nothing frees leaks on more paths once it is hoisted; that is the bargain.
            freed = set().union(*(outcome.freed_names for outcome in self._outcomes))
            return sum(outcome.leaked_bytes[name] for name in freed)

        def mismatch(kind, old, new):
            return Mismatch(kind, f"with arguments {arguments}, {old} became {new}")

        if after.output != before.output:
            raise mismatch("other output", before.output, after.output)
        if leak(after) > leak(before):
            raise mismatch("new leak", leak(before), leak(after))
        if after.peak_bytes > before.peak_bytes and pass_name not in HOISTING_PASSES and ARENA not in pass_name:
            raise mismatch("higher peak", before.peak_bytes, after.peak_bytes)
