"""The base of the passes that rest on the alias analysis."""

from __future__ import annotations

from dataclasses import dataclass, field

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.alias.summaries import CallSummaries
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import Pass, PassContext


@dataclass(frozen=True)
class AliasPass(Pass):
    conservative: bool = field(
        default=False, metadata={"help": "Assume that undeclared ops and external functions keep their buffers."}
    )

    def aliases(self, function: Operation, context: PassContext) -> AliasGraph:
        if CallSummaries not in context.cache:
            context.cache[CallSummaries] = CallSummaries(self.conservative)
        summaries: CallSummaries = context.cache[CallSummaries]
        return summaries.aliases(ProgramOrder(function))


@dataclass(frozen=True)
class BufferPass(AliasPass):
    """A pass that needs the graph just once, so that a run of such passes can share it until one changes the IR."""

    def run(self, function: Operation, context: PassContext) -> None:
        self.rewrite(self.aliases(function, context), context)

    def rewrite(self, graph: AliasGraph, context: PassContext) -> bool:
        """Returns whether it may have changed anything."""
        raise NotImplementedError
