"""Lets an op write its result over an input that nothing needs afterwards, if the two go in step."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.analysis.access.coverage import go_in_step
from ir_opt.analysis.access.footprints import is_inside
from ir_opt.analysis.access.transfers import transfer_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import Access, History, are_alike
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext

# How many dying inputs to try for one result. It keeps an op with many operands linear.
_MOST_PARTNERS = 16


class _Storage(NamedTuple):
    root: Value
    model: Operation
    """Its allocation, or one like it."""


@dataclass(frozen=True)
class ReuseBuffersInPlace(MemoryPass):
    """Write the result of an elementwise op or a copy over an input that dies there."""

    name = "reuse-buffers-in-place"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        # All is decided from the IR as it is now. A merge changes only which storage holds a buffer.
        histories, positions = analyses.histories, analyses.order.positions
        empty = list(histories)
        storage = {buffer: _Storage(buffer.value, buffer.op) for buffer in empty}
        for root, model in histories.inherited.items():
            if carried := histories.of_buffer(root):
                storage[carried] = _Storage(root, model)
        dying: defaultdict[Operation, list[History]] = defaultdict(list)
        for buffer in filter(_ends_in_a_read, storage):
            dying[buffer.accesses[-2].op].append(buffer)
        born = [buffer for buffer in empty if buffer.accesses and buffer.accesses[0].op in dying]
        born.sort(key=lambda buffer: positions[buffer.accesses[0].op])
        pairs = [(new, _partners(new, dying[new.accesses[0].op])) for new in born]
        merged = []
        for new, partners in pairs:
            op = new.accesses[0].op
            for old in (old for old in partners if old in dying[op]):
                root, model = storage[old]
                if not are_alike(model, new.op) or not histories.fences.may_take_place_of(new.op, root):
                    continue
                if replacement := _replacement(new, old.accesses[-2], storage[old]):
                    context.remark(
                        op, f"writes {new.value.name or 'its result'} over {root.name or 'an input'}, which dies here"
                    )
                    dying[op].remove(old)
                    storage[new] = storage[old]
                    _merge(new, old, replacement, root)
                    merged.append(new.op)
                    break
        for allocation in merged:  # Only now, since each may be the model of a carried buffer.
            allocation.erase()
            context.statistics["allocations removed"] += 1


def _ends_in_a_read(buffer: History) -> bool:
    """The access before the free only reads, and no alias is left behind."""
    accesses = buffer.accesses
    if len(accesses) < 2 or not buffer.ends_in_its_free:
        return False
    return not accesses[-2].op.successors and bool(accesses[-2].footprints) and not accesses[-2].may_write


def _partners(new: History, dying: list[History]) -> list[History]:
    op, writes = new.accesses[0].op, new.accesses[0].footprints
    if new.accesses[0].has_unseen_uses:
        return []
    if any(write.structure and write.structure.is_on_device for write in writes) and not transfer_of(op, new.calls):
        return []
    return [old for old in dying[:_MOST_PARTNERS] if old is not new and go_in_step(old.accesses[-2].footprints, writes)]


def _replacement(new: History, last_read: Access, storage: _Storage) -> Value | None:
    """The value that can stand for the new buffer."""
    root, read, written = storage.root, last_read.footprints[0], new.accesses[0].footprints[0]
    if root.type == new.value.type and root is storage.model.result and storage.model.operands == new.op.operands:
        return root
    if new.is_measured:
        return None
    if root.type == new.value.type and not new.op.operands:
        return root
    if read.value.type != new.value.type or not read.window.is_dense or is_inside(read.value, read.top):
        return None
    # The sizes of two operands that go in step are the same, whatever values they come from.
    maps = read.structure.maps if read.structure and written.value is new.value else None
    if new.op.operands and not (maps and maps[read.number] == maps[written.number]):
        return None
    # A view will do only if we can see the free, and point that at the root.
    return read.value if read.value is root or (new.ends_in_its_free and not new.accesses[-1].op.is_opaque) else None


def _merge(new: History, old: History, replacement: Value, root: Value) -> None:
    op = new.accesses[0].op
    transfer = transfer_of(op, new.calls)
    is_copy = transfer is not None and not transfer.is_fill
    old.accesses[-1].op.erase()
    old.erase_unused_views()
    for view in new.views_above(op):
        view.move_before(op)
    if replacement is not root:
        free = new.accesses[-1]
        free.op.operands[free.users[free.op][0]] = root
    new.value.replace_all_uses_with(replacement)
    if is_copy:  # In step, each element would go to where it is.
        op.erase()
