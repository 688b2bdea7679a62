"""Which ops of a run must stay in their order: by their operands, by the memory that they touch, or by other state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.polynomials import estimate
from ir_opt.analysis.access.uses import has_hidden_effects, uses_in
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.operation import Operation

_OTHER_STATE = "assertions, printing and all other state"


class DependenceGraph:
    """The ops of a run by number, each with those that must come before it."""

    def __init__(self, ops: list[Operation], dependences: Dependences, levels: Levels) -> None:
        self.ops = ops
        self.changes = [estimate(change.allocated) - estimate(change.freed) for change in map(levels.change_at, ops)]
        self.before: list[dict[int, None]] = [{} for _ in ops]
        self.is_lazy = [False] * len(ops)
        """It reads no memory, so it can wait until something needs it: an allocation, a view, a fill."""
        numbers: dict[Operation, int] = {}  # Only of earlier ops: in an unknown region, uses may form a cycle.
        last_write: dict[Hashable, int] = {}
        reads: defaultdict[Hashable, list[int]] = defaultdict(list)
        for number, op in enumerate(ops):
            makers = (value.defining_op for inner in op.walk() for value in inner.operands)
            self.before[number] = {numbers[maker]: None for maker in makers if maker in numbers and maker}
            numbers[op] = number
            touched, is_reading = self._memory(op, dependences)
            self.is_lazy[number] = not is_reading and self.changes[number] >= 0
            # An assertion may be what makes its operands valid.
            if _OTHER_STATE in last_write and (op.operands or op.regions):
                self.before[number][last_write[_OTHER_STATE]] = None
            for memory, writes in touched.items():
                if memory in last_write:
                    self.before[number][last_write[memory]] = None
                if writes:
                    self.before[number].update(dict.fromkeys(reads.pop(memory, ())))
                    last_write[memory] = number
                else:
                    reads[memory].append(number)
        self.after: list[list[int]] = [[] for _ in ops]
        for number, earlier in enumerate(self.before):
            for other in earlier:
                self.after[other].append(number)

    def _memory(self, op: Operation, dependences: Dependences) -> tuple[dict[Hashable, bool], bool]:
        """Whether it writes each piece of memory that it touches, and whether it reads any."""
        touched: dict[Hashable, bool] = {}
        is_reading = False
        for use in uses_in(op):
            footprints = dependences.footprints(op, [use])
            is_reading |= any(footprint.reads for footprint in footprints)
            if not dependences.is_constant(use.root):
                memory = use.root if dependences.is_apart(use.root, self.ops[-1]) else "all other memory"
                writes = dependences.may_take(use) or any(footprint.writes for footprint in footprints)
                touched[memory] = touched.get(memory, False) or writes
        if has_hidden_effects(op):
            touched[_OTHER_STATE] = is_reading = True
        return touched, is_reading
