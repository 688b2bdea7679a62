"""Removes copies: the source is made where it was copied to, or the readers of the copy read the source."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences, ops_between
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.polynomials import Size, is_never_positive, symbol
from ir_opt.analysis.access.transfers import transfer_of
from ir_opt.analysis.access.uses import has_hidden_effects
from ir_opt.analysis.access.windows import is_injective, root_of, shape_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import History, are_alike, is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.interfaces import Allocation, CurrentDevice, MayShareSource
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_unused, erase_with_feeders, is_erased
from ir_opt.rewrite.retarget import can_retarget, retarget

_MOST_HOISTED = 32


@dataclass(frozen=True)
class ForwardCopies(MemoryPass):
    """Make a result where it would be copied to, and read a source instead of a copy that nobody writes."""

    name = "forward-copies"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        order, forwarder = analyses.order, _Forwarder(analyses.dependences, Levels(analyses.function), context)
        copies = [op for op in order.ops if op.implements(MayShareSource) or forwarder.sides_of(op)]

        def distance(copy: Operation) -> int:
            sides = forwarder.sides_of(copy)
            return order.positions[copy] - order.defined_at(sides[0].window.root) if sides else 0

        # A long way may cost more than it saves, which shows only once the short ones are gone.
        copies.sort(key=distance)
        for copy in (*copies, *copies):  # Twice, since one that goes may make room for one that could not.
            if not is_erased(copy) and (forwarder.read_source(copy) or forwarder.write_target(copy)):
                context.statistics["copies removed"] += 1


class _Forwarder:
    def __init__(self, dependences: Dependences, levels: Levels, context: PassContext) -> None:
        self.dependences, self.histories = dependences, dependences.histories
        self.levels, self.context = levels, context

    def sides_of(self, op: Operation) -> tuple[Footprint, Footprint] | None:
        """The source and the target of a copy."""
        transfer = transfer_of(op, self.dependences.calls)
        if transfer is None or isinstance(transfer.source, Value) or not transfer.is_copy:
            return None
        source, target = transfer.source, transfer.target
        return (source, target) if _are_congruent(source.value, target.value) else None

    # The readers of the copy read the source

    def read_source(self, copy: Operation) -> bool:
        if copy.implements(MayShareSource):
            return self._read_source_of_clone(copy)
        if not (sides := self.sides_of(copy)):
            return False
        source, target = (side.value for side in sides)
        if not _has_same_sizes(source, target) or _is_used_before(target, copy):
            return False
        history = self.histories.of(target.defining_op) if target.defining_op else None
        return history is not None and history.accesses[0].op is copy and self._share(copy, source, history)

    def _read_source_of_clone(self, clone: Operation) -> bool:
        source, target = clone.operands[0], History(clone.result, self.histories.graph, self.dependences.calls)
        if not target.is_complete or not _are_congruent(source, target.value):
            return False
        root = root_of(source)  # The source may be a view that goes with the clone.
        if is_gone := self._share(clone, source, target) or self._inherit(clone, source, target):
            self.dependences.forget_roots(root)
        return is_gone

    def _share(self, copy: Operation, source: Value, target: History) -> bool:
        """If neither is written while the copy lives."""
        dependences, root = self.dependences, root_of(source)
        reads = [access for access in target.accesses[:-1] if access.op is not copy]
        if not target.ends_in_its_free or any(read.may_write for read in reads):
            return False
        free, last = target.accesses[-1], reads[-1].op if reads else copy
        stretch = [] if last is copy else ops_between(copy, last)
        if stretch is None or root is target.value or not self._suits(target, source, [copy, free.op]):
            return False
        contacts = {op: dependences.contact(op, root) for op in (*stretch, last) if op is not copy}
        frees = [op for op, contact in contacts.items() if contact.is_free]
        if any(contact.may_change for contact in contacts.values()):
            return False
        longer = self.levels.most_bytes_of(root, self.histories.inherited)
        is_no_larger = is_never_positive(longer - self.levels.bytes_of(target.value))
        if frees and not (is_no_larger and dependences.is_private(root, frees[0])):
            return False
        self.context.remark(copy, f"this copy goes: {source.name or 'its source'} is read in its place")
        for op in frees:
            op.move_after(last)
        for view in target.views_above(copy):
            view.move_before(copy)
        erase_with_feeders(free.op)
        self._replace(target, source, copy)
        return True

    def _inherit(self, clone: Operation, source: Value, target: History) -> bool:
        """A clone of a buffer that dies there is that buffer."""
        maker = source.defining_op
        old = self.histories.of(maker) if maker and source.type == target.value.type else None
        if not old or len(old.accesses) < 2 or old.accesses[-2].op is not clone or not old.accesses[-1].is_free:
            return False
        allocation = clone.interface(Allocation)
        is_same_kind = allocation is not None and allocation.free == old.accesses[-1].op.name
        if not (is_same_kind and old.is_tracked_until(-2) and self._padding_fits(old, target)):
            return False
        self.context.remark(clone, f"this clone goes: {source.name or 'its source'} dies here, and takes its place")
        erase_with_feeders(old.accesses[-1].op)
        self._replace(target, source, clone)
        return True

    def _padding_fits(self, old: History, new: History) -> bool:
        """The padding of the source lives on, so nothing may be allocated until the clone is gone or returned."""
        if is_never_positive(self.levels.bytes_of(old.value) - self.levels.bytes_of(new.value)):
            return True
        stretch = ops_between(new.op, new.accesses[-1].op) if new.accesses else None
        if stretch is None or not (new.accesses[-1].is_free or new.accesses[-1].op in self.histories.graph.returns):
            return False
        room = self.levels.bytes_of(new.value)
        for change in map(self.levels.change_at, stretch):
            room -= change.allocated
            if change.may_hold_more or not is_never_positive(room * -1):
                return False
        return True

    # The source is made in the target

    def write_target(self, copy: Operation) -> bool:
        sides = self.sides_of(copy)
        if not sides or not (source := self._dying_at(copy, sides[0])):
            return False
        target, start, free = sides[1], source.accesses[0].op, source.accesses[-1].op
        root, between = root_of(target.value), ops_between(start, copy)
        if between is None or root is source.value or not _has_same_sizes(source.value, target.value):
            return False
        if not self._suits(source, target.value, [copy, free]) or not is_injective(target.value):
            return False
        stretch = [start, *between]
        if (hoisted := self._hoisted(target, stretch)) is None or not self._fits(source, stretch, hoisted):
            return False
        if any(map(has_hidden_effects, stretch)) and not self._needs_no_guard(target, hoisted):
            return False
        what, where = source.value.name or "its source", root.name or "its target"
        self.context.remark(copy, f"this copy goes: {what} is made in {where}")
        for op in (*hoisted, *source.views_above(start)):
            op.move_before(start)
        erase_with_feeders(free)
        self._replace(source, target.value, copy)
        return True

    def _dying_at(self, copy: Operation, source: Footprint) -> History | None:
        """Of a local buffer that is worked on, copied as a whole, and freed."""
        maker = source.value.defining_op
        if not maker or not source.window.is_dense or _is_used_after(source.value, copy):
            return None
        history = self.histories.of(maker)
        if not history or len(history.accesses) < 3 or history.accesses[-2].op is not copy:
            return None
        return history if history.ends_in_its_free else None

    def _needs_no_guard(self, target: Footprint, hoisted: list[Operation]) -> bool:
        """The target and what prepares it are static, so no assertion that they pass can be what makes them valid."""
        fills = {op: fill.target for op in hoisted if (fill := transfer_of(op, self.dependences.calls))}
        is_static = all(value.type.may_refer_to_memory for op in hoisted if op not in fills for value in op.operands)
        return is_static and all(coverage.box_of(part) is not None for part in (target, *fills.values()))

    def _fills_to_hoist(self, target: Footprint, ops: list[Operation]) -> list[Operation] | None:
        """The fills of the target that must go before the source is made. None if anything else touches that part."""
        root, fills, has_others = root_of(target.value), [], False
        for op in ops:
            contact = self.dependences.contact(op, root)
            if contact.is_free or contact.is_obscure or contact.may_read_unseen:
                return None
            if all(coverage.are_disjoint(footprint, target) for footprint in contact.footprints):
                has_others |= bool(contact.footprints)
            elif not has_others and op is not ops[0] and self._is_fill(op):
                fills.append(op)
            else:
                return None
        return fills

    def _is_fill(self, op: Operation) -> bool:
        transfer = transfer_of(op, self.dependences.calls)
        return transfer is not None and transfer.is_fill

    def _hoisted(self, target: Footprint, stretch: list[Operation]) -> list[Operation] | None:
        """What must go above the stretch, in order: the target's fills, and all that they and the target need."""
        if (fills := self._fills_to_hoist(target, stretch)) is None:
            return None
        start, ops = stretch[0], set(fills)
        needed = [target.value, *(value for fill in fills for op in fill.walk() for value in op.operands)]
        for value in needed:
            op = value.defining_op
            if op is None or op.block is not start.block or op.order < start.order or op in ops:
                continue
            if op is start or len(ops) - len(fills) == _MOST_HOISTED or not self._may_rise(op):
                return None
            ops.add(op)
            needed += op.operands
        return sorted(ops, key=lambda op: op.order)

    def _may_rise(self, op: Operation) -> bool:
        """An op that makes an alias may not, since the buffer counts as private above it."""
        if is_empty_allocation(op):
            return self.histories.fences.is_unfenced(op)
        return is_stateless(op) and not self.dependences.makes_aliases(op)

    def _fits(self, source: History, stretch: list[Operation], hoisted: list[Operation]) -> bool:
        """No op of the stretch then holds more than the copy did. It walks back from there."""
        extra: Size = 0 - self.levels.bytes_of(source.value)
        level: Size = 0
        for op in reversed(stretch):
            change = self.levels.change_at(op)
            level += change.freed if change.is_exact or change.freed == 0 else symbol("unknown")
            if not is_never_positive(extra) and (change.may_hold_more or not is_never_positive(level + extra)):
                return False
            level -= change.allocated
            extra += change.allocated if op in hoisted else 0
        return True

    # Both ways

    def _suits(self, old: History, replacement: Value, going: list[Operation]) -> bool:
        """Its users can work on the replacement, which lies in the same kind of memory and may be less well aligned."""
        maker = root_of(replacement).defining_op
        is_same_kind = not old.op.implements(CurrentDevice) and not (maker and maker.implements(CurrentDevice))
        is_aligned = (
            maker is not None
            and is_empty_allocation(maker)
            and are_alike(maker, old.op)
            and replacement is maker.result
        )
        if not isinstance(replacement.type, MemRefType) or not (is_same_kind or is_aligned) or old.is_measured:
            return False
        return (is_aligned and replacement.type == old.value.type) or can_retarget(old.value, replacement.type, going)

    def _replace(self, old: History, replacement: Value, copy: Operation) -> None:
        maker = old.op
        # First, while the copy still keeps the replacement from going with what fed those views.
        erase_unused(view.defining_op for view in old.values[1:] if type(view) is Value)
        if copy is not maker:
            copy.erase()
        retarget(old.value, replacement)
        erase_with_feeders(maker)


def _are_congruent(a: Value, b: Value) -> bool:
    """Their types differ at most in layout."""
    x, y = a.type, b.type
    if not isinstance(x, MemRefType) or not isinstance(y, MemRefType):
        return False
    return (x.shape, x.element_type, x.memory_space) == (y.shape, y.element_type, y.memory_space)


def _has_same_sizes(a: Value, b: Value) -> bool:
    """The very same, so that each `memref.dim` stays as good an affine symbol as it was."""
    return shape_of(a) == shape_of(b)


# Quick tests that spare a buffer with many copies a history for each.


def _is_used_before(buffer: Value, op: Operation) -> bool:
    return any(user.block is op.block and user.order < op.order and not user.results for user in buffer.users)


def _is_used_after(buffer: Value, op: Operation) -> bool:
    later = (user for user in reversed(buffer.users) if user.block is op.block and user.order > op.order)
    return any(not user.results and not is_plain_free(user) for user in later)
