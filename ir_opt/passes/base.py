"""What a pass is."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.function import FunctionAnalyses, ModuleAnalyses
from ir_opt.analysis.lifetime.frees import never_freed
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.operation import Operation


class PassContext:
    """Lasts for one run of one pass, with all its stages."""

    def __init__(self, explain: DiagnosticHandler | None = None) -> None:
        self.explain = explain
        """Takes remarks on what the pass did, if the user asked for them."""
        self.report: DiagnosticHandler = lambda diagnostic: warnings.warn(diagnostic.render(), stacklevel=2)
        """Takes warnings, and errors in the program that need not stop the pass."""
        self.arguments_of: Callable[[Operation], Sequence[StaticValue]] = lambda function: ()
        """What the user said of the arguments that a function will be given."""
        self.statistics: Counter[str] = Counter()
        self.cache: dict[object, Any] = {}
        """For what the pass keeps from one function, or stage, to the next. Analyses have their own owner."""
        self.analyses = ModuleAnalyses()
        self.function: Operation | None = None
        """The one being worked on, for an internal error to name."""

    def analyses_like(self, analyses: FunctionAnalyses) -> Callable[[Operation], FunctionAnalyses]:
        """For other functions, under the same assumption."""
        conservative = analyses.calls.conservative
        return lambda function: self.analyses.of(function, conservative)

    def remark(self, op: Operation, message: str, *notes: Diagnostic) -> None:
        if self.explain:
            self.explain(Diagnostic("remark", message, op.position, notes))


@dataclass(frozen=True)
class Pass:
    """A subclass is a frozen dataclass: its fields are its options, and its docstring is its help.

    A field's help is its `metadata["help"]`.
    """

    name: ClassVar[str]
    """Its flag, without the dashes."""

    def run(self, function: Operation, context: PassContext) -> None:
        """Called for each function-like op that has a body."""
        raise NotImplementedError

    def run_on_module(self, root: Operation, context: PassContext) -> None:
        """Override this instead of `run` to see the whole module, or the op that a pipeline anchors the pass on."""
        for function in functions(root):
            context.function = function
            self.run(function, context)
        context.function = None


@dataclass(frozen=True)
class BufferPass(Pass):
    """A pass over bufferized IR, which rests on the analyses."""

    conservative: bool = field(
        default=False, metadata={"help": "Assume that undeclared ops and external functions keep their buffers."}
    )

    def run(self, function: Operation, context: PassContext) -> None:
        self.rewrite(context.analyses.of(function, self.conservative), context)

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        raise NotImplementedError


class MemoryPass(BufferPass):
    """A pass that lowers the peak, and so needs the frees to be there."""

    def run(self, function: Operation, context: PassContext) -> None:
        analyses = context.analyses.of(function, self.conservative)
        if function not in context.cache.setdefault(MemoryPass, set()):
            context.cache[MemoryPass].add(function)
            if not analyses.aliases.freed and (buffer := next(never_freed(analyses.aliases), None)):
                message = (
                    f"{describe(function)} frees nothing, so little can be saved; run --insert-deallocations first"
                )
                context.report(Diagnostic("warning", message, (buffer.defining_op or function).position))
        self.rewrite(analyses, context)


class CompositePass(BufferPass):
    """A list of passes. The manager runs, verifies, dumps and times each like any other."""

    def stages(self) -> Sequence[Pass]:
        raise NotImplementedError
