"""The extra result by which a private function tells its callers whether they own another one.

It is an `i1` marked `{ir_opt.owns = N}`, where N is the number of that other result.
"""

from __future__ import annotations

from collections.abc import Iterable

from ir_opt.ir.attributes import DictionaryAttr, IntegerAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewiring import append_operand
from ir_opt.ir.types import I1
from ir_opt.passes.signatures import add_result, described_results, receive_result
from ir_opt.rewrite.maker import Maker

_MARK = "ir_opt.owns"


def result_flags(function: Operation) -> dict[int, int]:
    """For each result that has a flag, the number of the flag."""
    flags = {}
    for number, (type, attributes) in enumerate(described_results(function)):
        mark = attributes.entries.get(_MARK) if isinstance(attributes, DictionaryAttr) else None
        if type == I1 and isinstance(mark, IntegerAttr):
            flags[mark.value] = number
    return flags


def add_result_flag(function: Operation, number: int, calls: Iterable[Operation]) -> None:
    """It starts as false on each way out, which is always safe."""
    add_result(function, I1, DictionaryAttr({_MARK: IntegerAttr(number)}))
    for op in (block.last for block in function.regions[0].blocks):
        if op and op.has_trait(Trait.RETURN):
            append_operand(op, Maker.before(op).value(False))
    for call in calls:
        receive_result(call, I1)
