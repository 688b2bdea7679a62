"""Creating ops, and saying where they go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from types import NoneType
from typing import Literal

from ir_opt.ir import definitions
from ir_opt.ir.attributes import Attribute, IntegerArrayAttr
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_live
from ir_opt.ir.locations import Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Prototype
from ir_opt.ir.readable import as_attribute, as_location, as_type, check_encodable
from ir_opt.ir.signature import group_sizes
from ir_opt.ir.types import I32, UNKNOWN, Type
from ir_opt.ir.values import Value, Values

_entered: ContextVar[tuple[InsertionPoint, ...]] = ContextVar("insertion_points", default=())


class InsertionPoint:
    """The end of a block, or the place before an op."""

    def __init__(self, block_or_op: Block | Operation) -> None:
        expect_live(block_or_op, Block, Operation)
        self._anchor = block_or_op
        self.block  # noqa: B018 - raises for an op that is in no block

    @staticmethod
    def at_block_begin(block: Block) -> InsertionPoint:
        expect_live(block, Block)
        return InsertionPoint(block.first or block)

    @staticmethod
    def at_block_terminator(block: Block) -> InsertionPoint:
        expect_live(block, Block)
        last = block.last
        if last is None or (last.prototype.definition.signature and not last.has_trait(Trait.TERMINATOR)):
            raise MLIRError("the block has no terminator")
        return InsertionPoint(last)

    @staticmethod
    def after(op: Operation) -> InsertionPoint:
        expect_live(op, Operation)
        block = InsertionPoint(op).block
        return InsertionPoint(op.next or block)

    @property
    def block(self) -> Block:
        block = self._anchor.as_block()
        if block is None:
            raise MLIRError("cannot place an op next to one that is in no block")
        return block

    @property
    def ref_operation(self) -> Operation | None:
        return self._anchor.as_operation()

    def is_before(self, op: Operation) -> bool:
        return self._anchor is op

    def insert(self, op: Operation) -> Operation:
        expect_live(op, Operation)
        if op.block:
            raise MLIRError(f"'{op.name}' is already in a block; move it instead")
        op.move_to(self.block, self.ref_operation)
        return op

    def __enter__(self) -> InsertionPoint:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])


def choose_point(ip: InsertionPoint | Literal[False] | None) -> InsertionPoint | None:
    """None asks for the innermost `with InsertionPoint(...)`, and False for no insertion."""
    if ip is False:
        return None
    expect(ip, InsertionPoint, NoneType)
    point = ip or next(reversed(_entered.get()), None)
    if point:
        expect_live(point.block, Block)
    return point


def create(
    name: str,
    results: Sequence[Type | str],
    operands: Sequence[Value],
    attributes: Mapping[str, Attribute],
    successors: Sequence[Block],
    regions: int,
    loc: Location | None,
    ip: InsertionPoint | Literal[False] | None,
) -> Operation:
    """`Operation.create`: checks every argument before it touches the IR."""
    if not isinstance(name, str) or not name:
        raise MLIRError(f"expected an op name, but got {name!r}")
    check_encodable(name)
    for what, given in ("results", results), ("operands", operands), ("successors", successors):
        if isinstance(given, str) or not isinstance(given, Sequence):
            raise MLIRError(f"expected a list of {what}, but got {given!r}")
    for operand in operands:
        expect_live(operand, Value)
        if operand.type is UNKNOWN:
            raise MLIRError(f"cannot use {operand!r}: an opaque op defines it, and no op states its type")
    for successor in successors:
        expect_live(successor, Block)
    if not isinstance(attributes, Mapping):
        raise MLIRError(f"expected a dictionary of Attributes, but got {attributes!r}")
    if not isinstance(regions, int) or regions < 0:
        raise MLIRError(f"expected a number of regions, but got {regions!r}")
    attributes = {key: as_attribute(key, value) for key, value in attributes.items()}
    location = as_location(Location.entered() if loc is None else loc)
    point = choose_point(ip)
    op = build(name, operands, [as_type(type) for type in results], attributes, location)
    op.successors = tuple(successors)
    add_regions(op, [Region() for _ in range(regions)])
    return point.insert(op) if point else op


def build(
    name: str,
    operands: Sequence[Value],
    result_types: Sequence[Type] = (),
    attributes: Mapping[str, Attribute] | None = None,
    location: Location | None = None,
) -> Operation:
    """An op that is in no block. Without `operandSegmentSizes`, spare operands go to its first list."""
    definition = definitions.lookup(name)
    attributes = dict(attributes or {})
    if (signature := definition.signature) and signature.has_segments and SEGMENTS not in attributes:
        attributes[SEGMENTS] = IntegerArrayAttr(group_sizes(signature.operands, len(operands)), I32)
    operand_types = [operand.type for operand in operands]
    op = instantiate(Prototype(definition, attributes, operand_types, result_types), operands)
    op.written_location = location
    return op


def instantiate(prototype: Prototype, operands: Sequence[Value], offset: int = -1) -> Operation:
    op = Operation(prototype, operands, offset)
    op.results = Values([Value(type, op) for type in prototype.result_types])
    return op


def add_regions(op: Operation, regions: Sequence[Region]) -> None:
    op.regions += tuple(regions)
    for region in regions:
        region.owner = op


def inherit_origin(op: Operation, origin: Operation) -> Operation:
    """Makes diagnostics and debug info for a new op point at the op that it stands for."""
    op.prototype = op.prototype.replace(source=origin.prototype.source)
    op.offset, op.written_location = origin.offset, origin.written_location
    return op
