"""`--memory-report`, `--memory-plot` and `--max-peak`: checks them before any work, and measures each chunk."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ir_opt.analysis.peak.profile import FunctionProfile, profile
from ir_opt.cli.files import Output, check_output, is_standard_output
from ir_opt.cli.terminal import Terminal
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.module import Module
from ir_opt.report.arguments import ArgumentShapes
from ir_opt.report.comparison import Comparison, compare
from ir_opt.report.document import as_json
from ir_opt.report.gate import Gate
from ir_opt.report.text import as_text
from ir_opt.syntax.names import assign_names

if TYPE_CHECKING:
    from ir_opt.cli.driver import Settings


class Measurements:
    def __init__(self, settings: Settings) -> None:
        _check_options(settings)
        self._settings = settings
        self._limits = Gate(settings.max_peak)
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
        return self._limits.errors(module.operation, now) if self._settings.max_peak else []

    def finish(self, terminal: Terminal, chunks: int, has_failed: bool) -> list[Output]:
        """A stream gets the chunks that were measured, also those over a limit. A file needs a run that succeeded."""
        report, plot = self._settings.memory_report, self._settings.memory_plot
        if self._measured_chunks == chunks or not has_failed:
            self.shapes.check_all_used()
            for warning in self._limits.warnings():
                terminal.show(warning)
        outputs: list[Output] = []
        if not has_failed or (self._comparisons and report in ("", "-")):
            if report == "":
                terminal.write(as_text(self._comparisons))
            elif report:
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
    if report == "-":
        if is_standard_output(settings.output_file):
            raise MLIRError("option '--memory-report=-' needs standard output to itself; add -o FILE or -o /dev/null")
    elif report:
        _check_target("--memory-report", report, ["json"], others)
    if plot is not None:
        _check_target("--memory-plot", plot, ["png", "svg", "pdf"], [*others, report or "-"])
        _check_matplotlib()


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower() if "." in path else ""


def _check_target(flag: str, path: str, extensions: Sequence[str], others: Sequence[str]) -> None:
    if _extension(path) not in extensions:
        raise MLIRError(f"option '{flag}' takes a file that ends in .{' or .'.join(extensions)}, not '{path}'")
    check_output(flag, path, others)


def _check_matplotlib() -> None:
    os.environ.pop("MPLBACKEND", None)  # A file needs no backend, and Jupyter's may not be installed here.
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        project = Path(__file__).parents[2]
        path = project if (project / "pyproject.toml").exists() else "path/to/ir-opt"
        command = f"pip install {shlex.quote(f'{path}[plot]')}"
        raise MLIRError(f"option '--memory-plot' needs matplotlib; install the extra 'plot': {command}") from None
