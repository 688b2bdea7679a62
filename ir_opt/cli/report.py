"""`--memory-report` and `--memory-plot`: checks their files before any work, and writes them after it."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ir_opt.analysis.peak.profile import FunctionProfile, profile
from ir_opt.cli.files import atomic_output, write_pieces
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

    def write(self, terminal: Terminal, has_failed: bool) -> None:
        """The terminal gets the chunks that worked; a file is written whole or not at all."""
        if not has_failed:
            self.shapes.check_all_used()
        if self._report == "" and (self._comparisons or not has_failed):
            terminal.write(as_text(self._comparisons))
        if self._report and not has_failed:
            with atomic_output(self._report) as file:
                write_pieces(file, [as_json(self._comparisons)])
        if self._plot and not has_failed:
            from ir_opt.report.plot import as_picture

            with atomic_output(self._plot) as file:
                file.write(as_picture(self._comparisons, _extension(self._plot)))


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower() if "." in path else ""


def _check_target(flag: str, path: str, extensions: Sequence[str], others: Sequence[str]) -> None:
    if _extension(path) not in extensions:
        raise MLIRError(f"option '{flag}' takes a file that ends in .{' or .'.join(extensions)}, not '{path}'")
    if any(_is_same_file(path, other) for other in others if other != "-"):
        raise MLIRError(f"option '{flag}' would overwrite '{path}', which this run also reads or writes")
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        reason = "Is a directory" if os.path.isdir(path) else "No such file or directory"
        raise MLIRError(f"cannot write '{path}': {reason}")


def _is_same_file(a: str, b: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samefile(a, b)
    return os.path.realpath(a) == os.path.realpath(b)


def _check_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        project = Path(__file__).parents[2]
        path = project if (project / "pyproject.toml").exists() else "path/to/ir-opt"
        command = f"pip install {shlex.quote(f'{path}[plot]')}"
        raise MLIRError(f"option '--memory-plot' needs matplotlib; install the extra 'plot': {command}") from None
