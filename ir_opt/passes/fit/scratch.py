"""Allocates the scratch of a new loop once, outside it, as far as there is room."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ir_opt.analysis.lifetime.frees import freed_by, is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.blocks import Block
from ir_opt.ir.operation import Operation


def keep_scratch_outside(body: Block, room: int, levels: Levels) -> None:
    """The largest go first."""
    ops, loop = body.operations, body.owner
    heights = levels.estimated_levels(ops)
    sized = [(levels.estimated_bytes(ops[lives[0].start].result), lives) for lives in _slots(ops)]
    for size, lives in sorted(sized, key=lambda slot: -slot[0]):
        alive = {place for life in lives for place in life}
        raised = [height + size * (place not in alive) for place, height in enumerate(heights)]
        if max(raised) <= room:
            heights = raised
            _hoist([(ops[life.start], ops[life.stop - 1]) for life in lives], loop)


def _slots(ops: Sequence[Operation]) -> list[list[range]]:
    """Each has the lives of some buffers of one type that do not meet, and so can be one."""
    ends = {freed_by(op)[0]: place for place, op in enumerate(ops) if is_plain_free(op)}
    slots: defaultdict[Hashable, list[list[range]]] = defaultdict(list)
    for place, op in enumerate(ops):
        if is_empty_allocation(op):
            alike = slots[op.name, op.result.type, *op.operands, *op.attributes.items()]
            if (slot := next((lives for lives in alike if lives[-1].stop <= place), None)) is None:
                alike.append(slot := [])
            slot.append(range(place, ends[op.result] + 1))
    return [slot for alike in slots.values() for slot in alike]


def _hoist(lives: list[tuple[Operation, Operation]], loop: Operation) -> None:
    (kept, free), *others = lives
    kept.move_before(loop)
    free.move_after(loop)
    for allocation, free in others:
        free.erase()
        allocation.result.replace_all_uses_with(kept.result)
        allocation.erase()
