"""`--memory-report` and `--memory-plot`: checks their files before any work, and writes them after it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ir_opt.analysis.peak.profile import FunctionProfile, profile
from ir_opt.cli.files import Output, check_output
from ir_opt.cli.terminal import Terminal
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.module import Module
from ir_opt.report.arguments import ArgumentShapes
from ir_opt.report.comparison import Comparison, compare
from ir_opt.report.document import as_json
from ir_opt.report.text import as_text
from ir_opt.syntax.names import assign_names


class MemoryReport:
    def __init__(self, report: str | None, plot: str | None, shapes: Sequence[str], others: Sequence[str]) -> None:
        """`report` is empty for the text. `others` are the files that the run reads or writes besides."""
        if report:
            _check_target("--memory-report", report, ["json"], others)
        if plot is not None:
            _check_target("--memory-plot", plot, ["png", "svg", "pdf"], [*others, report or "-"])
            _check_matplotlib()
        self._report, self._plot = report, plot
        self.shapes = ArgumentShapes(shapes)
        self._comparisons: list[Comparison] = []

    def snapshot(self, module: Module) -> list[FunctionProfile]:
        return profile(module.operation, self.shapes.of)

    def add(self, chunk: int, before: list[FunctionProfile], changed: Module | None) -> None:
        if changed:
            assign_names(changed.operation)  # New buffers are reported under the names that they are printed with.
        self._comparisons += compare(chunk, before, self.snapshot(changed) if changed else [])

    def finish(self, terminal: Terminal, has_failed: bool) -> list[Output]:
        """The terminal gets the chunks that worked; a file is written whole or not at all."""
        if not has_failed:
            self.shapes.check_all_used()
        if self._report == "" and (self._comparisons or not has_failed):
            terminal.write(as_text(self._comparisons))
        outputs: list[Output] = []
        if self._report and not has_failed:
            outputs.append((self._report, [as_json(self._comparisons)]))
        if self._plot and not has_failed:
            from ir_opt.report.plot import as_picture

            outputs.append((self._plot, as_picture(self._comparisons, _extension(self._plot))))
        return outputs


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
