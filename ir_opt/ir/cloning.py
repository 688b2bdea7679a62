"""Deep copies of ops and regions."""

from __future__ import annotations

from collections.abc import Sequence
from types import NoneType
from typing import Any, TypeVar, cast

from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import add_regions
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_live
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value, Values

Mapped = TypeVar("Mapped", Value, Block, Operation)


class IRMapping:
    """From values, blocks and ops to their counterparts."""

    def __init__(self) -> None:
        self._targets: dict[Any, Any] = {}

    def map(self, source: Mapped, target: Mapped) -> None:
        expect_live(source, Value, Block, Operation)
        expect_live(target, type(source))
        self._targets[source] = target

    def lookup(self, source: Mapped) -> Mapped:
        if source not in self:
            raise MLIRError(f"{source!r} is not mapped")
        return cast(Mapped, self._targets[source])

    def lookup_or_default(self, source: Mapped) -> Mapped:
        """Its counterpart, or itself."""
        return self.lookup(source) if source in self else source

    def __contains__(self, source: object) -> bool:
        expect_live(source, Value, Block, Operation)
        return source in self._targets


def clone_operation(op: Operation, mapping: IRMapping | None = None) -> Operation:
    """The copy is in no block."""
    cloner = _Cloner(mapping, [op], ())
    copy = cloner.operation(op)
    cloner.finish()
    return copy


def clone_blocks(region: Region, target: Region, mapping: IRMapping | None = None) -> list[Block]:
    """Copies for `target`, which the caller puts in its list. Arguments that are already mapped are left out."""
    cloner = _Cloner(mapping, [op for block in region.blocks for op in block], region.blocks)
    copies = [
        cloner.block(block, target, [a for a in block.arguments if a not in cloner.targets]) for block in region.blocks
    ]
    cloner.finish()
    return copies


class _Cloner:
    """Copies first and connects afterwards, since an operand may be defined below its use."""

    def __init__(self, mapping: IRMapping | None, roots: Sequence[Operation], blocks: Sequence[Block]) -> None:
        expect(mapping, IRMapping, NoneType)
        self.targets = {} if mapping is None else mapping._targets
        self.unfilled: list[Block] = []
        self.ops = [op for root in roots for op in root.walk()]
        # A mapping that served an earlier, erased clone is fine where this one overwrites it.
        copied = {*blocks, *(result for op in self.ops for result in op.results)}
        for block in (block for op in self.ops for region in op.regions for block in region.blocks):
            copied.update((block, *block.arguments))
        for op in self.ops:
            for part in (*op.operands, *op.successors):
                if part in self.targets and part not in copied:
                    expect_live(self.targets[part], Value, Block)

    def operation(self, op: Operation) -> Operation:
        copy = self.targets[op] = Operation(op.prototype, (), op.offset)
        copy.written_location = op.written_location
        copy.results = self._values(op.results, copy)
        add_regions(copy, [Region() for _ in op.regions])
        for region, target in zip(op.regions, copy.regions, strict=True):
            target.blocks.link([self.block(block, target, block.arguments) for block in region.blocks])
        return copy

    def block(self, block: Block, target: Region, arguments: Sequence[Value]) -> Block:
        copy = self.targets[block] = Block(target, block.name)
        copy.arguments = self._values(arguments, copy)
        self.unfilled.append(block)
        return copy

    def _values(self, values: Sequence[Value], owner: Operation | Block) -> Values:
        for value in values:
            copy = self.targets[value] = Value(value.type, owner, value.name)
            copy.location = value.location
        return Values([self.targets[value] for value in values])

    def finish(self) -> None:
        targets = self.targets
        while self.unfilled:
            block = self.unfilled.pop()
            for op in block:
                targets[block].link(self.operation(op), None)
        for op in self.ops:
            targets[op].operands.fill([targets.get(value, value) for value in op.operands])
            targets[op].successors = tuple([targets.get(block, block) for block in op.successors])
