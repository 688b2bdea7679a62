"""Hands the first value of a loop to the loop."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.types import MemRefType
from ir_opt.passes.base import MemoryPass, PassContext


@dataclass(frozen=True)
class HandOverLoopBuffers(MemoryPass):
    """Let a loop own the buffers that it starts from, and free each that it carries at its last use."""

    name = "hand-over-loop-buffers"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        if analyses.aliases.freed and any(isinstance(value.type, MemRefType) for value in analyses.edges.incoming):
            from ir_opt.passes.frees.loops import replan_loops  # Most programs carry no buffer.

            replan_loops(analyses, context)
