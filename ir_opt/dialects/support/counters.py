"""The counters of the parallel loops of scf and affine, which come opaque or generic."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ir_opt.dialects.support.structure import per_prototype
from ir_opt.ir.interfaces.scalars import Counter, Counts
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque, Prototype
from ir_opt.ir.values import Value

Bound = Value | int | None
Bounds = Sequence[Sequence[Bound]]
"""The lower bounds, the upper bounds and the steps."""

_LIST = r"\s*\(((?:symbol\(%\d+\)|[^()])*+)\)\s*"
_HEADER = re.compile(rf"\s*\([\s,]*\)\s*(?:in|={_LIST}to){_LIST}(?:step{_LIST})?(?:\{{.*)?", re.DOTALL)


@per_prototype
def _lists_in_text(op: Prototype) -> list[list[str]] | None:
    header = _HEADER.fullmatch(op.spelling.text) if isinstance(op.spelling, Opaque) else None
    if header is None:
        return None
    count = header[2].count(",") + 1
    lists = zip(header.groups(), "001", strict=True)
    return [[entry.strip() for entry in text.split(",")] if text else [default] * count for text, default in lists]


def _bound_in_text(op: Operation, entry: str) -> Bound:
    if operand := re.fullmatch(r"%(\d+)|symbol\(%(\d+)\)", entry):
        return op.operands[int(operand[1] or operand[2])]
    return int(entry) if re.fullmatch(r"-?[0-9]{1,18}", entry) else None


def parallel_counts(generic_bounds: Callable[[Operation], Bounds | None]) -> Counts:
    """For a loop with no results. Its custom form is `(%i) = (0) to (%n) step (1)`, or `(%i) in (%n)`."""

    def counters(op: Operation) -> list[Counter] | None:
        if op.results or len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
            return None
        if op.is_opaque:
            lists = _lists_in_text(op.prototype) or ()
            bounds: Bounds | None = [[_bound_in_text(op, entry) for entry in entries] for entries in lists]
        else:
            bounds = generic_bounds(op)
        values = op.regions[0].blocks[0].arguments
        if not bounds or any(len(each) != len(values) for each in bounds):
            return None
        rows = zip(values, *bounds, strict=True)
        found = [Counter(value, lower, upper, step) for value, lower, upper, step in rows if step is not None]
        return found if len(found) == len(values) else None

    return Counts(counters)
