"""Operations."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from enum import Enum
from types import NoneType
from typing import TYPE_CHECKING, Literal, NoReturn, TypeVar, Unpack, overload

from ir_opt.ir import revision
from ir_opt.ir.attributes import Attribute, StringAttr
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, MLIRError
from ir_opt.ir.guards import expect, expect_each, expect_live, retire
from ir_opt.ir.locations import Location
from ir_opt.ir.prototype import Opaque, Prototype
from ir_opt.ir.readable import as_attribute
from ir_opt.ir.source import Position
from ir_opt.ir.types import Type
from ir_opt.ir.values import NO_VALUES, Operands, Value

if TYPE_CHECKING:
    from ir_opt.ir.builder import InsertionPoint
    from ir_opt.ir.printing import AsmOptions

T = TypeVar("T")

_RESULT_NAMES = re.compile(r"(?:%[^=]*=\s*)?")


class WalkOrder(Enum):
    PRE_ORDER = 0
    POST_ORDER = 1


class WalkResult(Enum):
    ADVANCE = 0
    INTERRUPT = 1
    SKIP = 2


class Operation:
    __slots__ = (
        "__weakref__",
        "block",
        "next",
        "offset",
        "operands",
        "order",
        "previous",
        "prototype",
        "regions",
        "results",
        "successors",
        "written_location",
    )

    def __init__(self, prototype: Prototype, operands: Sequence[Value], offset: int = -1) -> None:
        """Makes an op with no results or regions yet, and checks nothing. Users call `create`."""
        self.prototype = prototype
        self.operands = Operands(operands)
        self.operands.owner, self.operands.places = self, None
        for value in operands:
            value.users[self] = None
        self.results = NO_VALUES
        self.regions: tuple[Region, ...] = ()
        self.successors: tuple[Block, ...] = ()
        self.offset = offset
        """Where its statement starts in the prototype's source."""
        self.written_location: Location | None = None
        """Its `loc(...)`, if it was given one."""
        self.block: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None
        self.order = 0

    @staticmethod
    def create(
        name: str,
        results: Sequence[Type | str] | None = None,
        operands: Sequence[Value] | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        successors: Sequence[Block] | None = None,
        regions: int = 0,
        loc: Location | None = None,
        ip: InsertionPoint | Literal[False] | None = None,
    ) -> Operation:
        """Inserts the op at `ip`, or else at the enclosing `with InsertionPoint(...)`, if any; nowhere for `False`."""
        from ir_opt.ir.builder import create

        return create(name, results or (), operands or (), attributes or {}, successors or (), regions, loc, ip)

    def clone(self, ip: InsertionPoint | Literal[False] | None = None) -> Operation:
        """A deep copy, inserted as by `create`."""
        from ir_opt.ir.builder import choose_point
        from ir_opt.ir.cloning import clone_operation

        point = choose_point(ip)
        copy = clone_operation(self)
        return point.insert(copy) if point else copy

    # What it is

    @property
    def name(self) -> str:
        return self.prototype.definition.name

    @property
    def operation(self) -> Operation:
        return self

    @property
    def attributes(self) -> Attributes:
        return Attributes(self)

    @property
    def result(self) -> Value:
        if len(self.results) != 1:
            raise MLIRError(f"'{self.name}' has {len(self.results)} results, not one")
        return self.results[0]

    @property
    def is_opaque(self) -> bool:
        return isinstance(self.prototype.spelling, Opaque)

    @property
    def symbol_name(self) -> str | None:
        """The symbol that it defines. For an opaque op this is a guess."""
        spelling = self.prototype.spelling
        if isinstance(spelling, Opaque):
            return spelling.symbol[0] if spelling.symbol else None
        name = self.prototype.attributes.get("sym_name")
        return name.value if isinstance(name, StringAttr) else None

    def has_trait(self, trait: Trait) -> bool:
        if type(trait) is not Trait:
            expect(trait, Trait)
        return self.prototype.definition.traits._value_ & trait._value_ != 0  # A flag's own operators are slow.

    def interface(self, interface: type[T]) -> T | None:
        if type(interface) is not type:
            expect(interface, type)
        return self.prototype.definition.interfaces.get(interface)

    def implements(self, interface: type) -> bool:
        return interface in self.prototype.definition.interfaces

    def group(self, name: str) -> list[Value]:
        """The operands that the op's signature lists under `name`."""
        span = self.prototype.groups[name]
        return self.operands[span.start : span.stop]

    # Where it is

    @property
    def parent(self) -> Operation | None:
        return self.block.region.owner if self.block else None

    def ancestors(self) -> Iterator[Operation]:
        """Itself, then each op around it."""
        op: Operation | None = self
        while op:
            yield op
            op = op.parent

    def ancestor_in(self, block: Block) -> Operation | None:
        """The op of `block` that is this op or encloses it."""
        op = self
        while op.block is not block:
            if op.block is None:
                return None
            op = op.block.region.owner
        return op

    def is_before_in_block(self, other: Operation) -> bool:
        expect_live(other, Operation)
        if self.block is None or self.block is not other.block:
            raise MLIRError("the ops are not in one block")
        return self.order < other.order

    @property
    def position(self) -> Position | None:
        """Of its name in the text that it, or the op that it was made from, was read from."""
        source = self.prototype.source
        if source is None or self.offset < 0:
            return None
        results = _RESULT_NAMES.match(source.text, self.offset)
        return Position(source, results.end() if results else self.offset)

    @property
    def location(self) -> Location:
        if self.written_location:
            return self.written_location
        at = self.position
        return Location.file(at.source.name, at.line, at.column) if at else Location.unknown()

    def as_operation(self) -> Operation:
        return self

    def as_block(self) -> Block | None:
        return self.block

    @overload
    def walk(self, *, walk_order: WalkOrder = ...) -> Iterator[Operation]: ...
    @overload
    def walk(self, callback: Callable[[Operation], object], walk_order: WalkOrder = ...) -> None: ...
    def walk(
        self, callback: Callable[[Operation], object] | None = None, walk_order: WalkOrder | None = None
    ) -> Iterator[Operation] | None:
        """Visits this op and all in it, skipping those that are erased on the way.

        With a callback, inner ops come first, as in `mlir.ir`. Without one, this is an iterator in the
        order of the text.
        """
        expect(walk_order, WalkOrder, NoneType)
        if callback is not None and not callable(callback):
            raise MLIRError(f"expected a function to call on each op, but got {callback!r}")
        if callback is None:
            return _walk(self, walk_order is WalkOrder.POST_ORDER, set())
        skipped: set[Operation] = set()
        for op in _walk(self, walk_order is not WalkOrder.PRE_ORDER, skipped):
            outcome = callback(op)
            if outcome is WalkResult.INTERRUPT:
                break
            if outcome is WalkResult.SKIP:
                skipped.add(op)
        return None

    # Changing it

    def move_before(self, other: Operation) -> None:
        expect_live(other, Operation)
        self.move_to(other.block, other)

    def move_after(self, other: Operation) -> None:
        expect_live(other, Operation)
        self.move_to(other.block, other.next)

    def move_to(self, block: Block | None, before: Operation | None) -> None:
        """To the end of the block if `before` is None."""
        if block is None:
            raise MLIRError("cannot place an op next to one that is in no block")
        if self.regions and self in block.owner.ancestors():
            raise MLIRError(f"cannot move '{self.name}' into itself")
        if before is not self:
            self.detach_from_parent()
            block.link(self, before)

    def detach_from_parent(self) -> Operation:
        if self.block:
            self.block.unlink(self)
        return self

    def check_erasable(self, ignore_own_results: bool = False) -> list[Operation]:
        """Returns the ops that erasing this one would erase, inner ones first."""
        ops = list(self.walk(walk_order=WalkOrder.POST_ORDER)) if self.regions else [self]
        inside = set(ops)
        for op in ops:
            arguments = [a for region in op.regions for block in region.blocks for a in block.arguments]
            for value in arguments if ignore_own_results and op is self else (*op.results, *arguments):
                if not inside.issuperset(value.users):
                    user = next(user for user in value.users if user not in inside)
                    raise MLIRError(f"cannot erase '{self.name}': '{user.name}' still uses one of its values")
        return ops

    def erase(self) -> None:
        """Afterwards any use of the op, or of an op, block or value in it, raises."""
        ops = self.check_erasable()
        self.detach_from_parent()
        for op in ops:
            for value in op.operands:
                value.users.pop(op, None)
        for op in ops:
            for region in op.regions:
                for block in region.blocks:
                    retire(*block.arguments, block)
                retire(region.blocks, region)
            retire(op.operands, *op.results, op)

    # Checking and showing it

    def verify(self) -> bool:
        """True, or raises `MLIRError`."""
        from ir_opt.ir.integrity import check_integrity
        from ir_opt.ir.verifier import verify

        check_integrity(self)
        verify(self)
        return True

    def error(self, message: str, *notes: Diagnostic) -> MLIRError:
        expect_each(notes, Diagnostic)
        return MLIRError(f"'{self.name}' op {message}", self.position, *notes)

    def get_asm(self, **options: Unpack[AsmOptions]) -> str:
        from ir_opt.ir.printing import get_asm

        return get_asm(self, options)

    def __str__(self) -> str:
        return self.get_asm()

    def __repr__(self) -> str:
        return f"Operation({self.name})"

    def __reduce__(self) -> NoReturn:
        raise MLIRError("IR cannot be copied or pickled; use op.clone(), or its text")


def _walk(root: Operation, inner_first: bool, skipped: set[Operation]) -> Iterator[Operation]:
    pending = [(root, False)]
    while pending:
        op, is_finished = pending.pop()
        if type(op) is not Operation:
            continue
        if is_finished or not inner_first:
            yield op
            if is_finished or type(op) is not Operation or op in skipped:
                continue
        else:
            pending.append((op, True))
        for region in reversed(op.regions):
            for block in reversed(region.blocks):
                pending += [(inner, False) for inner in reversed(block.operations)]


class Attributes(MutableMapping[str, Attribute]):
    """An op's attributes and properties. A change gives the op a prototype of its own."""

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __getitem__(self, name: str) -> Attribute:
        if name not in self._op.prototype.attributes:
            raise MissingAttribute(f"'{self._op.name}' has no attribute '{name}'")
        return self._op.prototype.attributes[name]

    def __setitem__(self, name: str, value: Attribute) -> None:
        attribute = as_attribute(name, value)
        self._replace({**self, name: attribute})

    def __delitem__(self, name: str) -> None:
        self[name]  # Raises if it is missing.
        self._replace({key: value for key, value in self.items() if key != name})

    def __iter__(self) -> Iterator[str]:
        return iter(self._op.prototype.attributes)

    def __len__(self) -> int:
        return len(self._op.prototype.attributes)

    def __repr__(self) -> str:
        return repr(dict(self))

    def _replace(self, attributes: dict[str, Attribute]) -> None:
        if self._op.is_opaque:
            raise MLIRError(f"cannot change the attributes of '{self._op.name}', whose syntax is unknown")
        self._op.prototype = self._op.prototype.replace(attributes=attributes)
        revision.advance()


class MissingAttribute(MLIRError, KeyError):
    """Also a `KeyError`, as in `mlir.ir`."""
