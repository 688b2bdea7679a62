"""SSA values and their uses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ir_opt.ir import revision
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import FixedList, expect_live
from ir_opt.ir.types import UNKNOWN, Type

if TYPE_CHECKING:
    from ir_opt.ir.blocks import Block
    from ir_opt.ir.locations import Location
    from ir_opt.ir.operation import Operation


class OpOperand(NamedTuple):
    owner: Operation
    operand_number: int


class Value:
    """A result of an op, or an argument of a block."""

    __slots__ = ("__weakref__", "location", "name", "owner", "type", "users")

    def __init__(self, type: Type, owner: Operation | Block, name: str | None = None) -> None:
        self.type = type
        self.owner = owner
        self.name = name
        """With its `%`. The printer makes it unique, or invents one."""
        self.users: dict[Operation, None] = {}
        """An ordered set, so that dropping a use is O(1). Read only."""
        self.location: Location | None = None
        """Of a block argument."""

    @property
    def uses(self) -> list[OpOperand]:
        return [OpOperand(op, n) for op in self.users for n, value in enumerate(op.operands) if value is self]

    @property
    def defining_op(self) -> Operation | None:
        return self.owner.as_operation()

    @property
    def block(self) -> Block | None:
        """The block that defines it."""
        return self.owner.as_block()

    @property
    def arg_number(self) -> int:
        if self.defining_op or not self.block:
            raise MLIRError(f"{self!r} is a result, not a block argument")
        return self.block.arguments.index(self)

    @property
    def result_number(self) -> int:
        if not self.defining_op:
            raise MLIRError(f"{self!r} is a block argument, not a result")
        return self.defining_op.results.index(self)

    def replace_all_uses_with(self, other: Value) -> None:
        expect_live(other, Value)
        for user in list(self.users):
            user.operands.replace(self, other)

    def replace_all_uses_except(self, other: Value, exceptions: Operation | Sequence[Operation]) -> None:
        from ir_opt.ir.operation import Operation

        expect_live(other, Value)
        spared = exceptions if isinstance(exceptions, Sequence) else [exceptions]
        for op in spared:
            expect_live(op, Operation)
        kept = set(spared)
        for user in [user for user in self.users if user not in kept]:
            user.operands.replace(self, other)

    def __repr__(self) -> str:
        return f"Value({self.name or '%?'} : {self.type})"


class Values(tuple[Value, ...]):
    """An op's results, or a block's arguments."""

    __slots__ = ()

    @property
    def types(self) -> list[Type]:
        return [value.type for value in self]


NO_VALUES = Values()


class Operands(FixedList[Value]):
    """An op's operands. Assigning to an item keeps the use lists right."""

    __slots__ = ("owner", "places")
    owner: Operation
    places: defaultdict[Value, set[int]] | None
    """The index of `numbers_of`, made when first needed. It keeps work on each of an op's many operands linear."""
    refusal = "operands can be replaced, but not added, removed or reordered; create a new op"

    @property
    def types(self) -> list[Type]:
        return [value.type for value in self]

    def numbers_of(self, value: Value) -> list[int]:
        if self.places is None:
            self.places = defaultdict(set)
            for number, each in enumerate(self):
                self.places[each].add(number)
        return sorted(self.places.get(value, ()))

    def __setitem__(self, index: Any, value: Any) -> None:  # type: ignore[override]
        if not isinstance(index, int) or not -len(self) <= index < len(self):
            raise MLIRError(f"'{self.owner.name}' has no operand {index!r}")
        expect_live(value, Value)
        old = self[index]
        self._put([(index % len(self), value)])
        if not self.numbers_of(old):
            del old.users[self.owner]

    def replace(self, old: Value, new: Value) -> None:
        if old is not new and self.owner in old.users:
            self._put([(n, new) for n in self.numbers_of(old)])
            del old.users[self.owner]

    def fill(self, values: Sequence[Value]) -> None:
        """For an op that was made before its operands were."""
        self.places = None
        list.extend(self, values)
        self._put(enumerate(values))

    def _put(self, placed: Iterable[tuple[int, Value]]) -> None:
        revision.advance()
        op, retyped = self.owner, {}
        types = op.prototype.operand_types
        for index, value in placed:
            if self.places is not None:
                self.places[self[index]].remove(index)
                self.places[value].add(index)
            list.__setitem__(self, index, value)
            value.users[op] = None
            if value.type is not UNKNOWN and types[index] is not UNKNOWN and value.type != types[index]:
                retyped[index] = value.type
        if retyped:
            op.prototype = op.prototype.replace(operand_types=[retyped.get(n, type) for n, type in enumerate(types)])
