"""Finds the loops that count as one op, as a `linalg` op does once it is lowered.

Model: a *nest* is a loop that only loads and stores elements. A loop that holds an op on whole buffers is a sequence
of ops, and so is a sequential loop that holds two nests side by side.
Invariant: this decides only the report's floor, never its peak.
Not tried: loops of branches, and which elements an access reaches.
"""

from __future__ import annotations

from collections import Counter

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call, RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType


def find_nests(order: ProgramOrder) -> set[Operation]:
    nests: set[Operation] = set()
    holds_accesses: set[Operation | None] = set()
    is_sequence: set[Operation | None] = set()
    nests_in = Counter[Operation | None]()
    for op in reversed(order.ops):  # What an op holds comes before it.
        flow = op.interface(RegionFlow)
        repetition = flow.repetition if flow else Repetition.ONE_REGION
        if repetition is Repetition.LOOP and nests_in[op] > 1:
            is_sequence.add(op)
        if repetition is not Repetition.ONE_REGION and op in holds_accesses and op not in is_sequence:
            nests.add(op)
        is_access = _accesses_buffers(op)
        if op in is_sequence or (is_access and not _accesses_elements(op)):
            is_sequence.add(op.parent)
        elif is_access or op in holds_accesses:
            holds_accesses.add(op.parent)
            nests_in[op.parent] += 1 if op in nests else nests_in[op]
    return nests


def _accesses_buffers(op: Operation) -> bool:
    if effects := effects_of(op):
        return any(value.type.may_refer_to_memory for value in effects.accessed)
    return any(isinstance(value.type, MemRefType) for value in op.operands)


def _accesses_elements(op: Operation) -> bool:
    """It works on part of one buffer. A body that gives no result is one that runs for every element."""
    effects = effects_of(op)
    if not effects or effects.allocated or effects.overwritten_operands or op.implements(Call):
        return False
    return len({*effects.read_operands, *effects.written_operands}) == 1 and bool(op.results or not op.regions)
