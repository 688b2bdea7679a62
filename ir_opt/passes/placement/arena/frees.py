"""Removes the frees of the buffers that go into an arena, with the flags and comparisons that served only those."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import freed_by
from ir_opt.ir.builder import inherit_origin
from ir_opt.ir.interfaces import ConditionalFree, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.frees.families import erase_free
from ir_opt.passes.frees.loops import erase_dead_flags
from ir_opt.rewrite.maker import Flag, Maker


def remove_frees(frees: Mapping[Operation, Collection[Value]], analyses: FunctionAnalyses) -> None:
    """Each op stops freeing the operands that it comes with."""
    has_flags = any(edge.is_exact for edge in analyses.edges if edge.receivers)
    for op, placed in frees.items():
        if joint := op.interface(ConditionalFree):
            _keep_the_rest(op, joint, placed)
    # Users first, so that the flags that one hands to the next go with it.
    for op in reversed(list(frees)):
        erase_free(op)
    if has_flags:
        erase_dead_flags(analyses)


def _keep_the_rest(op: Operation, joint: ConditionalFree, placed: Collection[Value]) -> None:
    """Adds ops that free its other buffers, and that give its results: who owns each retained value."""
    maker, retained = Maker.before(op), select(joint.retained, op)
    pairs = list(zip(freed_by(op), select(joint.conditions, op), strict=True))
    flags: list[Flag] = [False] * len(retained)
    if rest := [pair for pair in pairs if pair[0] not in placed]:
        part = joint.build([buffer for buffer, _ in rest], [condition for _, condition in rest], retained)
        flags = list(maker.point.insert(inherit_origin(part, op)).results)
    for result, value, flag in zip(op.results, retained, flags, strict=True):
        if result.users:
            for buffer, condition in (pair for pair in pairs if pair[0] in placed):
                is_same = buffer is value or maker.are_equal(maker.address(buffer), maker.address(value))
                flag = maker.either(flag, maker.both(condition, is_same))
            result.replace_all_uses_with(maker.value(flag))
