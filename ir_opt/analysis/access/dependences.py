"""What the ops of a block do to a buffer, under any of its names: the question behind each move of a read or a write.

Model: a root is *private* up to the first op that loses track of it, so only its own views reach it. It is not so at
an op where threads that share it may meet: a barrier, a call or an undeclared op. All other memory is one pool, less
the constants, which nothing writes, and the arguments that are marked `llvm.noalias`.
Invariant: it reads the IR as it is now. A pass that changes where track is lost of a root must call `forget_roots`.
Not tried: ops that stand more than `LONGEST_STRETCH` apart, which keeps each pass linear.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ir_opt.analysis.access.footprints import Footprint, footprints_of
from ir_opt.analysis.access.uses import Use, is_understood, uses_by_root, uses_in
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.flow.order import ops_in
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import Histories
from ir_opt.analysis.predicates import is_branch, is_loop
from ir_opt.ir.attributes import ArrayAttr, DictionaryAttr
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call, CurrentDevice
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import SymbolTables
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse

LONGEST_STRETCH = 1024


class Contact(NamedTuple):
    """What one op does to one buffer."""

    footprints: list[Footprint]
    """Through the buffer's own root."""
    is_free: bool = False
    """It is a plain free of it."""
    is_obscure: bool = False
    """It may write it, free it or take it over in some other way."""
    may_read_unseen: bool = False

    @property
    def may_change(self) -> bool:
        return self.is_obscure or any(footprint.writes for footprint in self.footprints)


_UNTOUCHED = Contact([])


class Dependences:
    def __init__(self, histories: Histories, calls: CallSummaries) -> None:
        self.histories, self.graph, self.calls = histories, histories.graph, calls
        self._lost_at: dict[Value, Operation | bool] = {}
        """For a root: the op that loses track of it, True if none does, or False if it never was private."""
        self._symbols = SymbolTables()
        marked = _unaliased_arguments(self.graph.order.function)
        self._unaliased = marked.difference(self.graph.escaping, self.graph.targets)

    def forget_roots(self, *merged: Value) -> None:
        for root in merged:
            self._lost_at.pop(root, None)

    def is_private(self, root: Value, at: Operation) -> bool:
        """Up to the end of an op."""
        if root not in self._lost_at:
            self._lost_at[root] = self._find_loss(root)
        lost_at = self._lost_at[root]
        if root.block is not at.block and may_be_among_threads(at, root) and not is_understood(at):
            return False
        if isinstance(lost_at, bool):
            return lost_at
        beside = at.ancestor_in(lost_at.block) if type(lost_at) is Operation and lost_at.block else None
        return beside is not None and beside.order < lost_at.order

    def _find_loss(self, root: Value) -> Operation | bool:
        if (history := self.histories.of_buffer(root)) is None:
            return False
        return next((access.op for access in history.accesses if access.loses_track and not access.is_free), True)

    def is_constant(self, root: Value) -> bool:
        op = root.defining_op
        path = Call.callee(op) if op and op.implements(SymbolUse) and not op.implements(Call) else ()
        symbol = self._symbols.resolve(op, path) if op and path else None
        return symbol is not None and "constant" in symbol.prototype.attributes

    def is_apart(self, root: Value, at: Operation) -> bool:
        """Up to the end of an op, no other root reaches its memory."""
        return root in self._unaliased or self.is_private(root, at)

    def may_alias(self, a: Value, b: Value, at: Operation) -> bool:
        """For two roots, of which one is written."""
        return a is b or not any(self.is_apart(root, at) or self.is_constant(root) for root in (a, b))

    def makes_aliases(self, op: Operation) -> bool:
        """Other than views. These facts would not cover a copy of it."""
        return not self.graph.passing_on.isdisjoint(ops_in(op))

    def may_take(self, use: Use) -> bool:
        """The user may free the buffer, or carry it on as a value that counts as a private root of its own."""
        user, effects = use.user, effects_of(use.user)
        if user.regions and user in self.graph.passing_on:
            return True
        return user.implements(Call) if effects is None else user.operands[use.number] in effects.freed

    def may_free(self, op: Operation, root: Value) -> bool:
        """Under any of its names."""
        if not is_understood(op) and not self.is_private(root, op):
            return True
        return any(self.may_take(use) and self.may_alias(root, use.root, op) for use in uses_in(op))

    def may_change_inside(self, op: Operation, root: Value) -> bool:
        """Whether what runs in the op's regions may write the buffer, or free it."""
        inner = (use for use in uses_in(op) if use.user is not op and self.may_alias(root, use.root, op))
        return not is_understood(op) or any(
            self.may_take(use) or any(each.writes for each in self.footprints(op, [use])) for use in inner
        )

    def footprints(self, op: Operation, uses: Iterable[Use]) -> list[Footprint]:
        """Of some uses by the op or in it."""
        return [found for use in uses for found in footprints_of(op, use.user, [use.number], self.calls)]

    def contact(self, op: Operation, root: Value) -> Contact:
        uses, own = uses_in(op), uses_by_root(op).get(root, ())
        if not own and (self.is_private(root, op) or (not uses and is_understood(op))):
            return _UNTOUCHED
        if own and is_plain_free(op) and not op.implements(CurrentDevice):
            return Contact([], is_free=True)
        footprints = self.footprints(op, own)
        is_obscure = any(map(self.may_take, own))
        if self.is_private(root, op) or self.is_constant(root):
            return Contact(footprints, is_obscure=is_obscure)
        others = [use for use in uses if use.root is not root and self.may_alias(root, use.root, op)]
        touched = self.footprints(op, others)
        is_obscure |= not is_understood(op) or any(map(self.may_take, others)) or any(each.writes for each in touched)
        is_obscure |= any(not isinstance(use.root.type, MemRefType) for use in others)
        return Contact(footprints, is_obscure=is_obscure, may_read_unseen=bool(touched))


def ops_after(op: Operation, end: Operation | None = None) -> Iterator[Operation]:
    """Up to `end`, or else as far as a pass may look."""
    following = op.next
    for _ in range(LONGEST_STRETCH):
        if following is None or following is end:
            return
        yield following
        following = following.next


def ops_between(first: Operation, last: Operation) -> list[Operation] | None:
    """None unless they are in one block, in this order, and near enough. A jump stands for blocks that are not."""
    if first.block is not last.block or first.order >= last.order or last.successors:
        return None
    ops = list(ops_after(first, last))
    return ops if (ops[-1] if ops else first).next is last else None


def may_be_among_threads(op: Operation, root: Value) -> bool:
    """Below the root's definition, a region around the op may be run by several threads at once."""
    home = root.block.owner if root.block else None
    around = takewhile(lambda each: each is not home, islice(op.ancestors(), 1, None))
    return not all(is_loop(each) or is_branch(each) for each in around)


def _unaliased_arguments(function: Operation) -> set[Value]:
    listed = function.prototype.attributes.get("arg_attrs")
    arguments = function.regions[0].blocks[0].arguments if function.regions[0].blocks else ()
    pairs = zip(arguments, listed if isinstance(listed, ArrayAttr) else (), strict=False)
    return {value for value, marks in pairs if isinstance(marks, DictionaryAttr) and "llvm.noalias" in marks.entries}
