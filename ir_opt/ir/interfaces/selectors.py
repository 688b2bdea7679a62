"""How an interface picks an op's operands, or says when it applies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

Selector = str | Sequence[int] | Callable[[Operation], Iterable[int]]
"""Picks operands or results: "all", names from the signature, positions, or a function of the op."""

Condition = bool | Callable[[Operation], bool]


def positions(selector: Selector, op: Operation, count: int | None = None) -> Sequence[int]:
    """Among the operands, or among `count` results. A negative position counts from the end."""
    if not selector:
        return ()
    count = len(op.operands) if count is None else count
    if selector == "all":
        return range(count)
    if isinstance(selector, str):
        return [n for name in selector.split() for n in op.prototype.groups[name]]
    listed = selector(op) if callable(selector) else selector
    return [n % count for n in listed if -count <= n < count]


def select(selector: Selector, op: Operation) -> list[Value]:
    if isinstance(selector, str) and (span := op.prototype.groups.get(selector)) is not None:  # The usual case.
        return op.operands[span.start : span.stop]
    return [op.operands[n] for n in positions(selector, op)]


def holds(condition: Condition, op: Operation) -> bool:
    return condition(op) if callable(condition) else condition
