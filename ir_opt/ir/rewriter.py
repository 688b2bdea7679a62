"""Changing IR in a way that others can follow: cloning, replacing and erasing, with a listener."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ir_opt.ir import revision
from ir_opt.ir.attributes import Attribute
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping, clone_blocks, clone_operation
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_live
from ir_opt.ir.locations import Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Type
from ir_opt.ir.values import Value


class Listener:
    """Hears of each op that a `Rewriter` touches, and of each op nested in it."""

    def notify_operation_inserted(self, op: Operation) -> None:
        """Outer ops come first."""

    def notify_operation_erased(self, op: Operation) -> None:
        """Inner ops come first. The op is still intact."""

    def notify_operation_moved(self, op: Operation) -> None:
        """The op is in its new place."""

    def notify_operation_replaced(self, op: Operation, values: Sequence[Value]) -> None:
        """Its uses are about to go to `values`; then it is erased."""


def expect_listener(listener: object) -> None:
    """Any object will do that has some of a `Listener`'s methods."""
    if listener is not None and not any(hasattr(listener, name) for name in vars(Listener) if name[0] != "_"):
        expect(listener, Listener)
    if isinstance(listener, type):
        raise MLIRError(f"expected a Listener, but got the class {listener.__name__}")


class Rewriter:
    def __init__(self, insertion_point: InsertionPoint, listener: Listener | None = None) -> None:
        expect_listener(listener)
        self.insertion_point = insertion_point
        self.listener = listener

    @property
    def insertion_point(self) -> InsertionPoint:
        """If the rewriter erases the op that this is before, it moves on to the next."""
        return self._insertion_point

    @insertion_point.setter
    def insertion_point(self, point: InsertionPoint) -> None:
        expect(point, InsertionPoint)
        self._insertion_point = point

    def create(
        self,
        name: str,
        results: Sequence[Type | str] | None = None,
        operands: Sequence[Value] | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        successors: Sequence[Block] | None = None,
        regions: int = 0,
        loc: Location | None = None,
    ) -> Operation:
        op = Operation.create(name, results, operands, attributes, successors, regions, loc, self.insertion_point)
        self._notify("inserted", op.walk())
        return op

    def insert(self, op: Operation) -> Operation:
        self.insertion_point.insert(op)
        self._notify("inserted", op.walk())
        return op

    def clone(self, op: Operation, mapping: IRMapping | None = None) -> Operation:
        """Inserts a deep copy, and records each copied op, block and value in `mapping`."""
        expect_live(op, Operation)
        expect_live(self.insertion_point.block, Block)
        return self.insert(clone_operation(op, mapping))

    def clone_region_before(
        self, region: Region, before: Block | Region, mapping: IRMapping | None = None
    ) -> list[Block]:
        """Copies the blocks to just before a block, or to the end of a region.

        A block argument that `mapping` already maps is left out of the copy.
        """
        expect_live(region, Region)
        expect_live(before, Block, Region)
        target = before.region if isinstance(before, Block) else before
        blocks = clone_blocks(region, target, mapping)
        at = target.blocks.index(before) if isinstance(before, Block) else len(target.blocks)
        target.blocks.link(blocks, at)
        revision.advance()
        for op in [op for block in blocks for op in block]:
            self._notify("inserted", op.walk())
        return blocks

    def move_op_before(self, op: Operation, other: Operation) -> None:
        expect_live(op, Operation)
        op.move_before(other)
        self._notify("moved", op.walk())

    def move_op_after(self, op: Operation, other: Operation) -> None:
        expect_live(op, Operation)
        op.move_after(other)
        self._notify("moved", op.walk())

    def replace_op(self, op: Operation, replacement: Operation | Value | Sequence[Value]) -> None:
        """Gives the uses of its results to other values, and erases it."""
        expect_live(op, Operation)
        expect(replacement, Operation, Value, list, tuple)
        given = replacement.results if isinstance(replacement, Operation) else replacement
        values = (given,) if isinstance(given, Value) else tuple(given)
        if len(values) != len(op.results):
            raise MLIRError(f"'{op.name}' has {len(op.results)} results, but got {len(values)} values to replace them")
        doomed = set(op.check_erasable(ignore_own_results=True))
        for value in values:
            expect_live(value, Value)
            definer = value.owner if isinstance(value.owner, Operation) else value.owner.owner
            if definer in doomed:
                raise MLIRError(f"cannot replace '{op.name}' with a value that it defines")
            if definer is value.owner and any(definer in result.users for result in op.results):
                raise MLIRError(f"cannot replace '{op.name}' with the result of '{definer.name}', which uses it")
        self._notify("replaced", [op], values)
        for result, value in zip(op.results, values, strict=True):
            result.replace_all_uses_with(value)
        self.erase_op(op)

    def erase_op(self, op: Operation) -> None:
        expect_live(op, Operation)
        if self.listener is not None:
            self._notify("erased", op.check_erasable())
        after = InsertionPoint.after(op) if op.block and self.insertion_point.is_before(op) else self.insertion_point
        op.erase()
        self.insertion_point = after

    def _notify(self, event: str, ops: Iterable[Operation], *details: object) -> None:
        if method := getattr(self.listener, f"notify_operation_{event}", None):
            for op in ops:
                method(op, *details)
