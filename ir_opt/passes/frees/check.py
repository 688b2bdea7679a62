"""Reports the faults that the ownership analysis is certain of."""

from __future__ import annotations

from dataclasses import dataclass, field

from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.ownership import Fault, FaultKind, Ownerships
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, Severity, note
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import BufferPass, PassContext

_LEAKS: dict[str, Severity | None] = {"warn": "warning", "error": "error", "ignore": None}

# For each fault: what is said of it, the question that may be left open, and the note at its cause.
_WORDING = {
    FaultKind.USE_AFTER_FREE: ("use of {} after it is freed", "{} is still allocated here", "freed here"),
    FaultKind.DOUBLE_FREE: ("double free of {}", "{} is freed only once", "first freed here"),
    FaultKind.FREE_OF_STACK: ("free of {}, which is on the stack", "this frees the stack buffer {}", ""),
    FaultKind.FREE_OF_GLOBAL: ("free of {}, which is a global", "this frees the global {}", ""),
    FaultKind.RETURNS_FREED: ("{} is returned after it is freed", "{} is still allocated here", "freed here"),
    FaultKind.RETURNS_STACK: ("{} is returned, but is on the stack", "this returns the stack buffer {}", ""),
    FaultKind.FREE_BEFORE_WAIT: (
        "free of {} before the wait for asynchronous work that uses it",
        "the work on {} has been waited for",
        "the work starts here",
    ),
    FaultKind.LEAK: ("{} is not freed on some path", "{} is freed on every path", "still allocated here"),
}


@dataclass(frozen=True)
class CheckBufferLifetimes(BufferPass):
    """Report uses after free, double frees, other wrong frees, and leaks. Changes nothing."""

    name = "check-buffer-lifetimes"

    leaks: str = field(default="warn", metadata={"help": "What a leak is: warn, error or ignore."})

    def __post_init__(self) -> None:
        if self.leaks not in _LEAKS:
            raise MLIRError(f"option 'leaks' of pass '{self.name}' takes warn, error or ignore, not '{self.leaks}'")

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        ownerships = context.cache.setdefault(Ownerships, Ownerships(context.analyses_like(analyses)))
        ownership, positions = ownerships.of(analyses.function), analyses.order.positions
        for fault in sorted(ownership.faults, key=lambda fault: positions[fault.op]):
            severity = _LEAKS[self.leaks] if fault.kind is FaultKind.LEAK else "error"
            if fault.kind not in _WORDING or severity is None:
                continue
            if fault.is_certain:
                context.report(_diagnostic(fault, severity))
            else:
                question = _WORDING[fault.kind][1].format(_name(fault))
                context.remark(
                    fault.op, f"cannot decide whether {question}: it rests on conditions that may be related"
                )
            context.statistics[f"{severity}s" if fault.is_certain else "undecided"] += 1
        for buffer in ownership.unfollowed if self.leaks != "ignore" else ():
            message = (
                f"cannot decide whether {buffer.name or 'the buffer'} is freed: it goes where it cannot be followed"
            )
            context.remark(buffer.defining_op or analyses.function, message)
        if not ownership.is_complete:
            context.remark(analyses.function, f"{describe(analyses.function)} has too many paths to check them all")


def _name(fault: Fault) -> str:
    return fault.buffer.name or "a buffer"


def _diagnostic(fault: Fault, severity: Severity) -> Diagnostic:
    message, _, at_cause = _WORDING[fault.kind]
    notes, maker = [], fault.buffer.defining_op
    if maker is None and fault.buffer.block:
        notes.append(note("the buffer is an argument here", fault.buffer.block.owner.position))
    elif maker and maker is not fault.op:
        notes.append(_origin_note(maker))
    if fault.cause and at_cause:
        is_scope = bool(fault.cause.regions) and fault.kind is not FaultKind.FREE_BEFORE_WAIT
        at_cause = "its stack scope ends with this op" if is_scope else at_cause
        again = ", in an earlier iteration" if fault.cause is fault.op and not fault.op.implements(Call) else ""
        notes.append(note(at_cause + again, fault.cause.position))
    if fault.branch:
        notes.append(note("on a path through this branch", fault.branch.position))
    return Diagnostic(severity, message.format(_name(fault)), fault.op.position, tuple(notes))


def _origin_note(maker: Operation) -> Diagnostic:
    effects = effects_of(maker)
    return note("allocated here" if effects and effects.allocated else "the buffer comes from here", maker.position)
