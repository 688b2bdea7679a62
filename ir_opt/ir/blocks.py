"""Blocks, which hold ops in a linked list, and regions, which hold blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ir_opt.ir import revision
from ir_opt.ir.guards import FixedList, expect, expect_live
from ir_opt.ir.locations import Location
from ir_opt.ir.readable import as_location, as_type
from ir_opt.ir.types import Type
from ir_opt.ir.values import NO_VALUES, Value, Values

if TYPE_CHECKING:
    from ir_opt.ir.operation import Operation

ORDER_STRIDE = 1 << 10


class Block:
    __slots__ = ("__weakref__", "arguments", "first", "last", "name", "region")

    def __init__(self, region: Region, name: str | None = None) -> None:
        self.region = region
        self.name = name
        """With its `^`."""
        self.arguments = NO_VALUES
        self.first: Operation | None = None
        self.last: Operation | None = None

    @staticmethod
    def create_at_start(parent: Region, arg_types: Sequence[Type | str] = ()) -> Block:
        expect_live(parent, Region)
        expect(arg_types, list, tuple)
        return parent.blocks.create(0, arg_types)

    def create_before(self, *arg_types: Type | str) -> Block:
        return self.region.blocks.create(self.region.blocks.index(self), arg_types)

    def create_after(self, *arg_types: Type | str) -> Block:
        return self.region.blocks.create(self.region.blocks.index(self) + 1, arg_types)

    @property
    def owner(self) -> Operation:
        return self.region.owner

    @property
    def operations(self) -> list[Operation]:
        """A snapshot: the block may change while you loop over it."""
        ops = []
        op = self.first
        while op is not None:
            ops.append(op)
            op = op.next
        return ops

    def __iter__(self) -> Iterator[Operation]:
        return iter(self.operations)

    def __repr__(self) -> str:
        return f"Block({self.name or '^?'})"

    def __str__(self) -> str:
        from ir_opt.ir.printing import get_asm

        return get_asm(self, {})

    def append(self, op: Operation) -> None:
        """Moves `op` to the end."""
        from ir_opt.ir.operation import Operation

        expect_live(op, Operation)
        op.move_to(self, None)

    @property
    def successors(self) -> tuple[Block, ...]:
        return self.last.successors if self.last else ()

    def add_argument(self, type: Type | str, loc: Location | None = None) -> Value:
        argument = Value(as_type(type), self)
        argument.location = as_location(loc)
        self.arguments = Values((*self.arguments, argument))
        revision.advance()
        return argument

    def as_operation(self) -> None:
        return None

    def as_block(self) -> Block:
        return self

    def link(self, op: Operation, before: Operation | None) -> None:
        """Puts in an op that is in no block; at the end if `before` is None. It checks nothing."""
        revision.advance()
        previous = before.previous if before else self.last
        op.block, op.previous, op.next = self, previous, before
        if previous:
            previous.next = op
        else:
            self.first = op
        if before is None:
            self.last = op
            op.order = previous.order + ORDER_STRIDE if previous else 0
        else:
            before.previous = op
            _number_from(op, previous.order if previous else before.order - 2 * ORDER_STRIDE)

    def unlink(self, op: Operation) -> None:
        revision.advance()
        if op.previous:
            op.previous.next = op.next
        else:
            self.first = op.next
        if op.next:
            op.next.previous = op.previous
        else:
            self.last = op.previous
        op.block = op.previous = op.next = None


def _number_from(first: Operation, floor: int) -> None:
    """Spreads out the shortest run of k ops that has more than k * k numbers to itself.

    That is Dietz and Sleator's rule, which keeps repeated insertion at one point cheap.
    """
    run = [first]
    end = first.next
    while end and end.order - floor <= len(run) ** 2:
        run.append(end)
        end = end.next
    step = (end.order - floor) // (len(run) + 1) if end else ORDER_STRIDE
    for count, op in enumerate(run, 1):
        op.order = floor + count * step


class Blocks(FixedList[Block]):
    """A region's blocks."""

    __slots__ = ("region",)
    region: Region
    refusal = "blocks can be created or cloned into a region, and go when its op is erased"

    def append(self, *arg_types: Any) -> Block:  # type: ignore[override]
        """Creates a block at the end, as in `mlir.ir`."""
        return self.create(len(self), arg_types)

    def create(self, index: int, arg_types: Sequence[Type | str]) -> Block:
        types = [as_type(type) for type in arg_types]
        block = Block(self.region)
        block.arguments = Values([Value(type, block) for type in types])
        self.link([block], index)
        revision.advance()
        return block

    def link(self, blocks: Sequence[Block], index: int | None = None) -> None:
        """Puts in blocks that were made for this region; at the end if `index` is None. It checks nothing."""
        start = len(self) if index is None else index
        list.__setitem__(self, slice(start, start), blocks)


class Region:
    __slots__ = ("__weakref__", "blocks", "owner")
    owner: Operation

    def __init__(self) -> None:
        self.blocks = Blocks()
        self.blocks.region = self

    def __iter__(self) -> Iterator[Block]:
        return iter(list(self.blocks))

    def predecessors(self) -> dict[Block, list[Block]]:
        """One entry for each edge, in the order of the blocks."""
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                found.setdefault(successor, []).append(block)
        return found
