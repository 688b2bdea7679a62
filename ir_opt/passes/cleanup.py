"""Removes what a rewrite leaves behind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ir_opt.ir.blocks import Block
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.interfaces.evaluation import TwoWay, constant_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import INDEX
from ir_opt.ir.values import Value


def is_erased(op: Operation) -> bool:
    return type(op) is not Operation


def surviving(blocks: Iterable[Block]) -> Iterator[Block]:
    """Skips those that are erased on the way."""
    return (block for block in blocks if type(block) is Block)


def erase_with_feeders(*ops: Operation) -> None:
    """Erases ops, users first, and then the stateless ops that served only them."""
    feeders = [value.defining_op for op in ops for inner in op.walk() for value in inner.operands]
    for op in ops:
        op.erase()
    erase_unused(feeders)


def erase_unused(candidates: Iterable[Operation | None]) -> None:
    pending = list(candidates)
    while pending:
        op = pending.pop()
        if op and not is_erased(op) and not any(result.users for result in op.results) and is_stateless(op):
            pending += [value.defining_op for value in op.operands]
            op.erase()


def take_known_ways(condition: Value) -> None:
    """Replaces each two-way op with regions that tests a constant by the way that it takes.

    One that gives an index stays: that may be an affine symbol, which the value that it yields need not be.
    """
    if type(condition) is Value and (known := constant_of(condition)) is not None:
        maker = condition.defining_op
        for branch in [user for user in condition.users if user.regions and user.implements(TwoWay)]:
            if not is_erased(branch) and not any(result.type == INDEX and result.users for result in branch.results):
                _inline(branch, 0 if known else 1)
        erase_unused([maker])


def _inline(branch: Operation, region: int) -> None:
    for block in branch.regions[region].blocks:
        *body, last = block.operations
        for op in body:
            op.move_before(branch)
        for result, value in zip(branch.results, last.operands, strict=True):
            result.replace_all_uses_with(value)
    erase_with_feeders(branch)
