"""The command line, once it is read."""

from __future__ import annotations

from typing import NamedTuple

from ir_opt.passes.options import options_of
from ir_opt.passes.pipeline import Step


class Settings(NamedTuple):
    """`options.py` describes each field."""

    input_file: str
    output_file: str
    steps: list[Step]
    load_ops: tuple[str, ...]
    allow_unknown_syntax: bool
    explain: bool
    memory_report: str | None
    memory_plot: str | None
    max_peak: tuple[str, ...]
    arg_shapes: tuple[str, ...]
    split_input_file: str | None
    output_split_marker: str
    verify_diagnostics: str
    verify_each: bool
    mlir_print_op_generic: bool
    mlir_print_debuginfo: bool
    mlir_print_local_scope: bool
    mlir_print_ir_before_all: bool
    mlir_print_ir_after_all: bool
    mlir_timing: bool
    mlir_pass_statistics: bool

    @property
    def shows_memory(self) -> bool:
        return self.memory_report is not None or self.memory_plot is not None

    @property
    def side_inputs(self) -> list[str]:
        """The files that are read besides the IR."""
        of_passes = [
            getattr(pass_, field.name)
            for pass_, _ in self.steps
            for field, _ in options_of(type(pass_)).values()
            if field.metadata.get("is_input_file")
        ]
        return [*self.load_ops, *filter(None, of_passes)]
