"""Says where a function holds more than it may, and what holds that.

Model: the profile gives the buffers at the peak, and the history of each suggests why it is alive there.
Invariant: the sizes in the notes are those of the report.
Not tried: proving that no lower peak exists. A reason is a hint.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ir_opt.analysis.access.footprints import structure_of
from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.function import FunctionAnalyses, ModuleAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.peak.ledger import Kind
from ir_opt.analysis.peak.profile import Buffer, SpaceProfile, profile_functions
from ir_opt.analysis.predicates import is_pure_view
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.operation import Operation
from ir_opt.units import size_text

_MOST_NOTES = 6


def peaks_of(
    root: Operation, arguments_of: Callable[[Operation], Sequence[StaticValue]]
) -> dict[Operation, SpaceProfile]:
    """In the default memory space, of each function that has any. Callees count, also those outside the root."""
    own = list(functions(root))
    profiles = profile_functions([*own, *ModuleAnalyses().with_callees(own)], arguments_of)
    pairs = zip(own, profiles, strict=False)
    return {function: found.spaces[None] for function, found in pairs if None in found.spaces}


def error_at_peak(message: str, peak: SpaceProfile, analyses: FunctionAnalyses) -> Diagnostic:
    """At the op that holds the peak, with a note on each of the largest buffers there."""
    ops = analyses.order.ops
    at = ops[peak.peak_place.position] if peak.peak_place else analyses.function
    while at.next and (at.implements(Allocation) or is_stateless(at)):
        at = at.next
    held = sorted((each for each in peak.buffers if each.count_at_peak), key=lambda each: -_bytes(each))
    notes = [
        note(
            f"{each.name} holds {size_text(_bytes(each))}: {_reason(each, at, analyses)}",
            ops[each.origin.position].position,
        )
        for each in held[:_MOST_NOTES]
        if each.size
    ]
    if rest := held[_MOST_NOTES:]:
        notes.append(note(f"{len(rest)} more hold {size_text(sum(map(_bytes, rest)))}", None))
    return Diagnostic("error", message, at.position or analyses.function.position, tuple(notes))


def _bytes(buffer: Buffer) -> int:
    return (buffer.size or 0) * buffer.count_at_peak


def _reason(buffer: Buffer, at: Operation, analyses: FunctionAnalyses) -> str:
    if buffer.kind is Kind.STACK:
        return "it is on the stack"
    if buffer.kind in (Kind.CALL, Kind.LEAKED):
        return "the callee needs that"
    if buffer.is_never_freed:
        return "it is never freed; see --insert-deallocations"
    maker = analyses.order.ops[buffer.origin.position]
    history = analyses.histories.of_buffer(maker.results[0]) if len(maker.results) == 1 else None
    if history is None:
        return "not all that uses it is known"
    if any(access.op in analyses.aliases.returns for access in history.accesses):
        return "it is a result of the function"
    if history.accesses and history.accesses[-1].op.has_trait(Trait.TERMINATOR):
        return "a loop or a branch carries it"
    users = [user for access in history.accesses for user in access.users]
    if whole := next((op for op in users if not (structure_of(op) or is_plain_free(op) or is_pure_view(op))), None):
        return f"'{whole.name}' needs all of it"
    here = at.ancestor_in(maker.block) if maker.block else None
    return "it is in use here" if any(access.op is here for access in history.accesses) else "it is needed later"
