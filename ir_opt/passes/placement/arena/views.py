"""Replaces allocations by views of an arena."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ir_opt.analysis.arena.packings import SLOT
from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.interfaces import MayShareSource
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.placement.arena.needs import dense, maker_of
from ir_opt.passes.placement.arena.pools import Pool
from ir_opt.rewrite.maker import Flag, Maker


class Place(NamedTuple):
    arena: Value
    offset: int


def replace_allocations(pool: Pool, places: Sequence[Place | Value]) -> None:
    """Each slot has a place in an arena, or is a whole buffer."""
    new = {buffer: _take_a_slot(buffer, held, places, pool.slots[0].size) for buffer, held in pool.holders.items()}
    for buffer, value in new.items():
        op = maker_of(buffer)
        if value not in places:
            value.name = buffer.name
        buffer.replace_all_uses_with(value)
        op.erase()


def _take_a_slot(buffer: Value, holders: Sequence[Value], places: Sequence[Place | Value], size: int) -> Value:
    op, type = maker_of(buffer), buffer.type
    assert isinstance(type, MemRefType) and type.shape is not None
    maker, sizes = Maker.before(op), op.operands[:]
    if is_clone := op.implements(MayShareSource):
        sizes = [maker.dimension(op.operands[0], n) for n, extent in enumerate(type.shape) if extent is None]

    def view(place: Place | Value) -> Value:
        if isinstance(place, Value):
            return place
        made = maker.view(place.arena, place.offset, sizes, dense(type), {SLOT: IntegerAttr(size)})
        made.name = buffer.name if holders else None
        return made

    *earlier, chosen = map(view, places[: len(holders) + 1])
    taken = [maker.address(value) if isinstance(value.type, MemRefType) else value for value in holders]
    for slot in reversed(earlier):
        address = maker.address(slot)
        clashes: list[Flag] = [maker.are_equal(address, other) for other in taken]
        chosen = maker.select(maker.value(reduce(maker.either, clashes)), chosen, slot)
    if is_clone:
        maker.copy(op.operands[0], chosen)
    return maker.cast(chosen, type)


def copy_out(way_out: Operation, number: int, result: Value, may_be_there: bool) -> None:
    """Returns `result` in place of an operand, with the same contents."""
    maker, made = Maker.before(way_out), way_out.operands[number]
    is_elsewhere = maker.negation(may_be_there and maker.are_equal(maker.address(made), maker.address(result)))
    maker.only_if(is_elsewhere).copy(made, result)
    way_out.operands[number] = maker.cast(result, made.type)
