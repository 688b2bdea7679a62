"""Removes copies: the source is made where it was copied to, or the readers of the copy read the source."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences, window_between
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.polynomials import Size, is_never_positive
from ir_opt.analysis.access.transfers import transfer_of
from ir_opt.analysis.access.windows import is_injective, shape_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import History, are_alike, is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Allocation, CurrentDevice, MayShareSource
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_unused, erase_with_feeders, is_erased
from ir_opt.rewrite.structured import can_retarget, retarget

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
        for copy in 2 * sorted(copies, key=distance):  # And one that goes may make room for one that could not.
            if not is_erased(copy) and (forwarder.read_source(copy) or forwarder.write_target(copy)):
                context.statistics["copies removed"] += 1


class _Forwarder:
    def __init__(self, dependences: Dependences, levels: Levels, context: PassContext) -> None:
        self.dependences, self.histories = dependences, dependences.histories
        self.levels, self.context = levels, context

    def sides_of(self, op: Operation) -> tuple[Footprint, Footprint] | None:
        """The source and the target of a copy within one memory space."""
        transfer = transfer_of(op, self.dependences.calls)
        if transfer is None or isinstance(transfer.source, Value) or not transfer.is_copy:
            return None
        source, target = transfer.source.value.type, transfer.target.value.type
        assert isinstance(source, MemRefType) and isinstance(target, MemRefType)
        is_alike = (source.shape, source.memory_space) == (target.shape, target.memory_space)
        return (transfer.source, transfer.target) if is_alike else None

    # The readers of the copy read the source

    def read_source(self, copy: Operation) -> bool:
        if copy.implements(MayShareSource):
            source, target = copy.operands[0], History(copy.result, self.histories.graph, self.dependences.calls)
            return target.is_complete and (self._share(copy, source, target) or self._inherit(copy, source, target))
        sides = self.sides_of(copy)
        maker = sides[1].value.defining_op if sides else None
        history = self.histories.of(maker) if maker else None
        if (
            not sides
            or not history
            or history.accesses[0].op is not copy
            or not self._has_same_sizes(sides[0].value, history.value)
        ):
            return False
        return self._share(copy, sides[0].value, history)

    def _share(self, copy: Operation, source: Value, target: History) -> bool:
        """If neither is written while the copy lives."""
        dependences, root = self.dependences, self.dependences.root(source)
        reads = [access for access in target.accesses[:-1] if access.op is not copy]
        if not target.ends_in_its_free or any(read.may_write for read in reads):
            return False
        free, last = target.accesses[-1], reads[-1].op if reads else copy
        window = [] if last is copy else window_between(copy, last)
        if window is None or root is target.value or not self._suits(target, source, [copy, free.op]):
            return False
        contacts = {op: dependences.contact(op, root) for op in (*window, last) if op is not copy}
        frees = [op for op, contact in contacts.items() if contact.is_free]
        if any(contact.may_change for contact in contacts.values()):
            return False
        is_no_larger = is_never_positive(self.levels.bytes_of(root) - self.levels.bytes_of(target.value))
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
        if (
            not is_same_kind
            or any(access.loses_track for access in old.accesses[:-2])
            or not self._pads_fit(old, target)
        ):
            return False
        self.context.remark(clone, f"this clone goes: {source.name or 'its source'} dies here, and takes its place")
        erase_with_feeders(old.accesses[-1].op)
        self._replace(target, source, clone)
        return True

    def _pads_fit(self, old: History, new: History) -> bool:
        """The padding of the source lives on, so nothing may be allocated until the clone is gone or returned."""
        if is_never_positive(self.levels.bytes_of(old.value) - self.levels.bytes_of(new.value)):
            return True
        window = window_between(new.op, new.accesses[-1].op) if new.accesses else None
        if window is None or not (new.accesses[-1].is_free or new.accesses[-1].op in self.histories.graph.returns):
            return False
        room = self.levels.bytes_of(new.value)
        for change in map(self.levels.change_at, window):
            room -= change.allocated
            if change.may_hold_more or not is_never_positive(room * -1):
                return False
        return True

    # The source is made in the target

    def write_target(self, copy: Operation) -> bool:
        sides = self.sides_of(copy)
        maker = sides[0].value.defining_op if sides else None
        whole_maker = sides[0].window.root.defining_op if sides and sides[0].window.is_dense else None
        source = self.histories.of(maker or copy) if maker and is_empty_allocation(maker) else None
        if not sides or not source or whole_maker is not maker or len(source.accesses) < 3:
            return False
        target, (*work, last, free) = sides[1], source.accesses
        if last.op is not copy or not free.is_free or any(access.loses_track for access in (*work, last)):
            return False
        start, root = work[0].op, self.dependences.root(target.value)
        window = window_between(start, copy)
        if window is None or root is source.value or not self._has_same_sizes(source.value, target.value):
            return False
        if not self._suits(source, target.value, [copy, free.op]) or not is_injective(target.value):
            return False
        fills = self._prepare_only(target, [start, *window])
        hoisted = self._hoisted(
            [target.value, *(v for fill in fills or () for op in fill.walk() for v in op.operands)], start, fills or []
        )
        if fills is None or hoisted is None or not self._fits(source, [start, *window], hoisted):
            return False
        self.context.remark(
            copy, f"this copy goes: {source.value.name or 'its source'} is made in {root.name or 'its target'}"
        )
        for op in (*hoisted, *source.views_above(start)):
            op.move_before(start)
        erase_with_feeders(free.op)
        self._replace(source, target.value, copy)
        return True

    def _prepare_only(self, target: Footprint, ops: list[Operation]) -> list[Operation] | None:
        """The fills of the target that must go before the source is made. None if anything else touches that part."""
        root, fills, has_others = self.dependences.root(target.value), [], False
        for op in ops:
            contact = self.dependences.contact(op, root)
            if contact.is_free or contact.is_obscure or contact.may_read_unseen:
                return None
            if all(coverage.are_disjoint(footprint, target) for footprint in contact.footprints):
                has_others |= bool(contact.footprints)
            elif (
                not has_others
                and op is not ops[0]
                and (fill := transfer_of(op, self.dependences.calls))
                and fill.is_fill
            ):
                fills.append(op)
            else:
                return None
        return fills

    def _hoisted(self, needed: list[Value], start: Operation, fills: list[Operation]) -> list[Operation] | None:
        """The fills, and what defines the values that they and the target need, in order."""
        ops = set(fills)
        for value in needed:
            op = value.defining_op
            if op is None or op.block is not start.block or op.order < start.order or op in ops:
                continue
            effects = effects_of(op)
            is_allocation = is_empty_allocation(op) and self.histories.fences.is_unfenced(op)
            if op is start or len(ops) > _MOST_HOISTED or not (is_allocation or (effects and effects.is_pure)):
                return None
            ops.add(op)
            needed += op.operands
        return sorted(ops, key=lambda op: op.order)

    def _fits(self, source: History, window: list[Operation], hoisted: list[Operation]) -> bool:
        """No op of the window then holds more than the copy did. It walks back from there."""
        earlier: Size = 0
        level: Size = 0
        for op in reversed(window):
            change, extra = self.levels.change_at(op), earlier - self.levels.bytes_of(source.value)
            level += change.freed
            if not is_never_positive(extra) and (change.may_hold_more or not is_never_positive(level + extra)):
                return False
            level -= change.allocated
            earlier += change.allocated if op in hoisted else 0
        return True

    # Both ways

    def _has_same_sizes(self, a: Value, b: Value) -> bool:
        """The very same, so that each `memref.dim` stays as good an affine symbol as it was."""
        return shape_of(a) == shape_of(b)

    def _suits(self, old: History, replacement: Value, going: list[Operation]) -> bool:
        """Its users can work on the replacement, which lies in the same kind of memory and may be less well aligned."""
        maker = self.dependences.root(replacement).defining_op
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
        maker, root = old.op, self.dependences.root(replacement)
        if copy is not maker:
            copy.erase()
        erase_unused(view.defining_op for view in old.values[1:] if type(view) is Value)
        retarget(old.value, replacement)
        erase_with_feeders(maker)
        self.dependences.forget_roots(root)
