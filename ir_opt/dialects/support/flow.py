"""The ways that values pass through regions, which several dialects share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ir_opt.dialects.support.table import exits
from ir_opt.ir.interfaces import RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.writer import OpWriter

Edges = Iterator[tuple[Operation, Sequence[Value], Sequence[Value]]]


def _yields_to_results(op: Operation) -> Edges:
    for last in (last for region in range(len(op.regions)) for last in exits(op, region)):
        if last.prototype.groups:
            yield last, last.operands, op.results
        else:  # With no format, any operand may be any result. An `unreachable` has none, and yields nothing.
            yield from ((last, [operand] * len(op.results), op.results) for operand in last.operands)


def _carried_round_a_loop(op: Operation) -> Edges:
    carried = op.regions[0].blocks[0].arguments[1:]
    for sender, values in (op, op.group("inits")), *((last, last.operands) for last in exits(op)):
        yield sender, values, carried
        yield sender, values, op.results


ONE_REGION_YIELDS = RegionFlow(Repetition.ONE_REGION, _yields_to_results)
COUNTED_LOOP = RegionFlow(Repetition.LOOP, _carried_round_a_loop)
"""The body takes a counter, then the values that start as the `inits` operands."""
PARALLEL = RegionFlow(Repetition.PARALLEL)


def read_then_else(r: OpReader) -> Reading:
    r.arrow_types("results")
    yield r.region()
    if r.cursor.accept("else"):
        yield r.region()
    r.dictionary()


def write_then_else(w: OpWriter, *shown: str) -> None:
    w.region(0, hides_terminator=True)
    if w.op.regions[1].blocks:
        w.write(" else")
        w.region(1, hides_terminator=True)
    w.dictionary(shown)


def verify_then_else(op: Operation) -> None:
    if not op.regions[0].blocks:
        raise op.error("region #0 ('thenRegion') failed to verify constraint: region with 1 blocks")
    if op.results and not op.regions[1].blocks:
        raise op.error("must have an else block if defining values")
    verify_no_arguments(op)


def verify_no_arguments(op: Operation) -> None:
    for number, region in enumerate(op.regions):
        if region.blocks and region.blocks[0].arguments:
            raise op.error(f"region #{number} should have no arguments")


def read_carried(r: OpReader) -> list[int]:
    """The optional `iter_args(%a = %init) -> (types)`. Returns the arguments."""
    carried = r.assignments("inits") if r.cursor.accept("iter_args") else None
    r.types["inits"] = r.types["results"] = [] if carried is None else r.arrow_types("results")
    return carried or []


def write_carried(w: OpWriter) -> None:
    if w.prototype.result_types:
        w.write(" iter_args")
        w.assignments("inits", 1)
        w.arrow_types("results", parenthesized=True)
