"""Changes how many operands, results and block arguments an op has, which the public API does not allow.

The caller keeps senders and receivers in step; the verifier checks that it has.
"""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir import revision
from ir_opt.ir.attributes import IntegerArrayAttr
from ir_opt.ir.blocks import Block
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.types import I32, Type
from ir_opt.ir.values import Value, Values


def append_operand(op: Operation, value: Value) -> None:
    """To its last group."""
    _resize_group(op, len(op.operands), +1)
    _set_operands(op, [*op.operands, value])


def remove_operand(op: Operation, number: int) -> None:
    _resize_group(op, number, -1)
    _set_operands(op, [value for n, value in enumerate(op.operands) if n != number])


def append_receiver(owner: Operation | Block, type: Type) -> Value:
    """A new result, or a new argument."""
    if isinstance(owner, Block):
        return owner.add_argument(type)
    _set_results(owner, [*owner.results, Value(type, owner)])
    return owner.results[-1]


def remove_receiver(value: Value) -> None:
    owner = value.owner
    if isinstance(owner, Block):
        owner.arguments = Values(other for other in owner.arguments if other is not value)
        revision.advance()
    else:
        _set_results(owner, [other for other in owner.results if other is not value])


def _resize_group(op: Operation, number: int, change: int) -> None:
    if isinstance(segments := op.attributes.get(SEGMENTS), IntegerArrayAttr):
        sizes = list(segments.values)
        sizes[next((n for n, span in enumerate(segments.segments) if number in span), -1)] += change
        op.attributes[SEGMENTS] = IntegerArrayAttr(sizes, I32)


def _set_operands(op: Operation, values: Sequence[Value]) -> None:
    stated = dict(zip(op.operands, op.prototype.operand_types, strict=True))
    for value in op.operands:
        value.users.pop(op, None)
    list.clear(op.operands)
    op.prototype = op.prototype.replace(operand_types=[stated.get(value, value.type) for value in values])
    op.operands.fill(values)


def _set_results(op: Operation, values: Sequence[Value]) -> None:
    names = [value.name for value in op.results]
    op.results = Values(values)
    op.prototype = op.prototype.replace(result_types=[value.type for value in values])
    revision.advance()
    if names and names[0]:
        _rename(values, names[0], have_own_names=len(names) > 1 and all(name and "#" not in name for name in names))


def _rename(values: Sequence[Value], first_name: str, have_own_names: bool) -> None:
    """In the style that the op's results had: `%a, %b`, or `%a#0` and `%a#1`."""
    if have_own_names:
        for value in values:
            value.name = value.name or "%flag"
    else:
        stem = first_name.partition("#")[0]
        for number, value in enumerate(values):
            value.name = f"{stem}#{number}" if len(values) > 1 else stem
