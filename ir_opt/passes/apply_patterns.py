"""Applies a rewrite rule that is written as IR."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import Pass, PassContext
from ir_opt.rewrite.patterns import PatternRewriter


@dataclass(frozen=True)
class ApplyPatterns(Pass):
    """Replace each match of a file's function @pattern by its function @replacement."""

    name = "apply-patterns"

    file: str = field(metadata={"help": "The MLIR file that holds the two functions.", "is_input_file": True})

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        if PatternRewriter not in context.cache:
            context.cache[PatternRewriter] = PatternRewriter.parse(self._read(), filename=str(self.file))
        context.statistics["matches replaced"] += context.cache[PatternRewriter].apply(root)

    def _read(self) -> bytes:
        try:
            return Path(self.file).read_bytes()
        except OSError as error:
            raise MLIRError(f"cannot open pattern file '{self.file}': {error.strerror}") from None
