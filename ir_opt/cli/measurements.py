"""`--memory-report`, `--memory-plot` and `--max-peak`: checks them before any work, and measures each chunk."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ir_opt.analysis.peak.profile import FunctionProfile, profile
from ir_opt.cli.outputs import Output, check_output, is_standard_output, is_stream
from ir_opt.cli.settings import Settings
from ir_opt.cli.terminal import Terminal
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.module import Module
from ir_opt.report.argument_shapes import ArgumentShapes
from ir_opt.report.comparison import Comparison, compare
from ir_opt.report.document import as_json
from ir_opt.report.gate import Gate
from ir_opt.report.text import as_text
from ir_opt.syntax.names import assign_names


class Measurements:
    def __init__(self, settings: Settings) -> None:
        _check_options(settings)
        self._settings = settings
        self._gate = Gate(settings.max_peak) if settings.max_peak else None
        self._comparisons: list[Comparison] = []
        self._measured_chunks = 0
        self.shapes = ArgumentShapes(settings.arg_shapes)

    def before_passes(self, module: Module) -> list[FunctionProfile]:
        is_needed = self._settings.shows_memory or not self._settings.steps
        return profile(module.operation, self.shapes.of) if is_needed else []

    def after_passes(self, module: Module, chunk: int, before: list[FunctionProfile]) -> list[Diagnostic]:
        """An error for each peak that is not within its limit."""
        assign_names(module.operation)  # New buffers are reported under the names that they are printed with.
        after = profile(module.operation, self.shapes.of) if self._settings.steps else []
        self._comparisons += compare(chunk, before, after)
        self._measured_chunks += 1
        now = after if self._settings.steps else before
        return self._gate.errors(module.operation, now) if self._gate else []

    def finish(self, terminal: Terminal, chunks: int, has_failed: bool) -> list[Output]:
        """A stream gets the chunks that were measured, also those over a limit. A file needs a run that succeeded."""
        report, plot = self._settings.memory_report, self._settings.memory_plot
        if self._measured_chunks == chunks or not has_failed:
            for warning in *self.shapes.check_all_used(), *(self._gate.warnings() if self._gate else ()):
                terminal.show(warning)
        outputs: list[Output] = []
        has_something_to_say = not has_failed or bool(self._comparisons)
        if report == "" and has_something_to_say:
            terminal.write(as_text(self._comparisons))
        elif report and (has_something_to_say if is_stream(report) else not has_failed):
            outputs.append((report, [as_json(self._comparisons)]))
        if plot and not has_failed:
            from ir_opt.report.plot import as_picture

            outputs.append((plot, as_picture(self._comparisons, _extension(plot))))
        return outputs


def _check_options(settings: Settings) -> None:
    report, plot = settings.memory_report, settings.memory_plot
    others = settings.input_file, settings.output_file, *settings.side_inputs
    has_budget = any(getattr(step.pass_, "budget", None) is not None for step in settings.steps)
    if not (settings.shows_memory or settings.max_peak or has_budget):
        raise MLIRError("option '--arg-shapes' needs --memory-report, --memory-plot, --max-peak or a budget")
    for flag, path in ("--memory-report", report), ("--memory-plot", plot):
        if path and is_standard_output(path) and is_standard_output(settings.output_file):
            raise MLIRError(f"option '{flag}={path}' needs standard output to itself; add -o FILE or -o /dev/null")
    if report:
        if not is_stream(report):
            _check_extension("--memory-report", report, ["json"])
        check_output("--memory-report", report, others)
    if plot is not None:
        _check_extension("--memory-plot", plot, ["png", "svg", "pdf"])
        check_output("--memory-plot", plot, [*others, report or "-"])
        _check_matplotlib()


def _extension(path: str) -> str:
    return Path(path).suffix[1:].lower()


def _check_extension(flag: str, path: str, extensions: Sequence[str]) -> None:
    if _extension(path) not in extensions:
        raise MLIRError(f"option '{flag}' takes a file that ends in .{' or .'.join(extensions)}, not '{path}'")


def _check_matplotlib() -> None:
    # A file needs no backend, and Jupyter's may not be installed here. Nor does the picture carry a date.
    for variable in "MPLBACKEND", "SOURCE_DATE_EPOCH":
        os.environ.pop(variable, None)
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        project = Path(__file__).parents[2]
        path = project if (project / "pyproject.toml").exists() else "path/to/ir-opt"
        command = f"pip install {shlex.quote(f'{path}[plot]')}"
        raise MLIRError(f"option '--memory-plot' needs matplotlib; install the extra 'plot': {command}") from None
