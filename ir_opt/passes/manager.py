"""Runs passes, and checks the IR that they leave."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from ir_opt.analysis.find_functions import describe, functions, unbufferized
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.ir import revision
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler, MLIRError, note
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.module import Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.verifier import verify
from ir_opt.passes.base import BufferPass, CompositePass, Pass, PassContext
from ir_opt.passes.pipeline import ANY_OP, Step, parse_pipeline


class InternalError(MLIRError):
    """A fault in a pass, not in its input."""


class PassManager:
    """Runs passes in order, and the verifier before the first and after each."""

    def __init__(self, passes: Sequence[Pass] | str = ()) -> None:
        """As in `mlir.ir`, it may instead be given the name of the op that it will run on."""
        self._anchor = ANY_OP
        self._steps: list[Step] = []
        if isinstance(passes, str) and re.fullmatch(rf"{ANY_OP}|\w+\.[\w.$]+", passes):
            self._anchor = passes
        elif isinstance(passes, Sequence) and all(isinstance(pass_, Pass) for pass_ in passes):
            for pass_ in passes:
                self.add(pass_)
        else:
            raise MLIRError(f"expected a list of Pass instances or the name of an op, but got {passes!r}")

    @staticmethod
    def parse(pipeline: str) -> PassManager:
        """Takes what `--pass-pipeline` takes."""
        if not isinstance(pipeline, str):
            raise MLIRError(f"expected the text of a pipeline, but got {pipeline!r}")
        manager = PassManager()
        manager._steps = parse_pipeline(pipeline)
        manager._anchor = pipeline.partition("(")[0].strip()
        return manager

    def add(self, pipeline: Pass | str) -> None:
        """Appends a pass, or what would stand inside a pipeline's outer parentheses, as `a,func.func(b)`."""
        if isinstance(pipeline, Pass):
            self._steps.append(Step(pipeline, (self._anchor,)))
        elif isinstance(pipeline, str):
            self._steps += parse_pipeline(f"{self._anchor}({pipeline})")
        else:
            raise MLIRError(f"expected a Pass instance or the text of a pipeline, but got {pipeline!r}")

    def run(self, top: Module | Operation) -> None:
        if not isinstance(top, Module | Operation):
            raise MLIRError(f"expected a Module or an Operation, but got {top!r}")
        top.operation.verify()
        watcher = Watcher()
        run_passes(self._steps, top.operation, watcher)
        if watcher.errors:
            first, *others = watcher.errors
            raise MLIRError(first.message, first.position, *first.notes, *others)


class Watcher:
    """Sees each pass go by. The command line's also dumps the IR and keeps the time."""

    explain: DiagnosticHandler | None = None
    verifies_each = True

    def __init__(self) -> None:
        self.errors: list[Diagnostic] = []

    def report(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            self.errors.append(diagnostic)
        else:
            warnings.warn(diagnostic.render(), stacklevel=4)

    def arguments_of(self, function: Operation) -> Sequence[StaticValue]:
        return ()

    def stage(self, stage: Step) -> AbstractContextManager[None]:
        """Around a pass and the verifier that follows it."""
        return nullcontext()

    def running(self, stage: Step | None) -> AbstractContextManager[None]:
        """Around the pass alone, or for None the verifier."""
        return nullcontext()

    def finished(self, statistics: Mapping[str, int]) -> None:
        """After each step, with all its stages."""


def run_passes(steps: Sequence[Step], root: Operation, watcher: Watcher) -> None:
    """The one loop that runs passes. It stops after one that reports an error. What it leaves is always verified."""
    if needs_buffers(steps) and (warning := unbufferized(root)):
        watcher.report(warning)
    analyses = ModuleAnalyses()
    for step in steps:
        context, stages = PassContext(watcher.explain), list(_stages(step))
        context.report, context.arguments_of = watcher.report, watcher.arguments_of
        for stage in stages:
            context.analyses = analyses = ModuleAnalyses() if analyses.is_stale else analyses
            with watcher.stage(stage):
                before = revision.current
                with watcher.running(stage):
                    _run(stage, root, context)
                is_due = watcher.verifies_each and (stage is stages[-1] or revision.current != before)
                if is_due or (step is steps[-1] and stage is stages[-1]):
                    with watcher.running(None):
                        _verify_after(stage, root)
            if watcher.errors:
                break
        watcher.finished(context.statistics)
        if watcher.errors:
            break
    revision.forget()


def needs_buffers(steps: Sequence[Step]) -> bool:
    return any(isinstance(step.pass_, BufferPass) for step in steps)


def _stages(step: Step) -> Iterator[Step]:
    if isinstance(step.pass_, CompositePass):
        for stage in step.pass_.stages():
            yield from _stages(Step(stage, step.anchors))
    else:
        yield step


def _anchored_ops(step: Step, root: Operation) -> list[Operation]:
    """As in mlir-opt, each anchor picks among the ops directly inside those that the one before it picked."""
    outermost, *nested = step.anchors
    if outermost not in (ANY_OP, root.name):
        raise MLIRError(f"can't run '{outermost}' pass manager on '{root.name}' op")
    ops = [root]
    for anchor in nested:
        inside = (inner for op in ops for region in op.regions for block in region.blocks for inner in block)
        ops = [op for op in inside if op.regions and anchor in (ANY_OP, op.name)]
    return ops


def _run(step: Step, root: Operation, context: PassContext) -> None:
    try:
        with room_to_recurse():
            for op in _anchored_ops(step, root):
                step.pass_.run_on_module(op, context)
    except MLIRError as error:
        if context.function and not error.diagnostic.position:  # Then nothing else says where to look.
            where = note(f"while running pass '{step.name}'{_in(context.function)}", None)
            error.diagnostic = error.diagnostic._replace(notes=(*error.diagnostic.notes, where))
        raise
    except (MemoryError, BrokenPipeError):
        raise
    except Exception as error:
        raise _internal_error(step, "failed", context.function, note(describe_crash(error), None)) from error


def _verify_after(step: Step, root: Operation) -> None:
    try:
        if type(step.pass_).__module__.startswith("ir_opt."):
            verify(root)
        else:
            root.verify()  # It also looks for a misuse of the API.
    except MLIRError as error:
        culprit = next((function for function in functions(root) if not _is_valid(function)), None)
        fault = error.diagnostic
        raise _internal_error(
            step, "left invalid IR", culprit, note(fault.message, fault.position), *fault.notes
        ) from error


def describe_crash(error: Exception) -> str:
    """The exception and where it was raised, which is what a bug report needs of a traceback."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno} of {frame.filename})"


def _is_valid(op: Operation) -> bool:
    try:
        return op.verify()
    except MLIRError:
        return False


def _in(function: Operation | None) -> str:
    is_alive = type(function) is Operation  # The pass may have erased it.
    return f" in {describe(function)}" if function and is_alive else ""


def _internal_error(step: Step, what: str, function: Operation | None, *notes: Diagnostic) -> InternalError:
    where = _in(function)
    position = function.position if function and where else None
    return InternalError(f"internal error: pass '{step.name}' {what}{where}", position, *notes)
