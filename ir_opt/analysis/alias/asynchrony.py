"""Finds the wait by which each piece of asynchronous work is certainly complete.

Model: work is tied to a wait by a token, a chain of tokens, a group or a queue.
Invariant: a wait counts only in the trace where the work started, so it runs whenever the work does.
Not tried: tokens that pass through block arguments, memory or calls. Such work has no covering wait.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, takewhile

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.definitions import OpDefinition
from ir_opt.ir.effects import effects_of, has_timing, timing_of
from ir_opt.ir.interfaces import Asynchronous, Call, JoinsGroup, RegionFlow, Wait, holds, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

# How many ops to look through for each stream-ordered free. It keeps the search linear.
_SEARCH_LIMIT = 256


class Waits:
    def __init__(self, order: ProgramOrder) -> None:
        self.order = order
        self.concerned: set[Operation] = set()
        """The ops that may start work, wait for it or add it to a group."""
        self.started: dict[Operation, Asynchronous] = {}
        self.covering: dict[Operation, Operation] = {}
        """From an op that starts work to the first wait that covers it."""
        # By trace and queue.
        self._queued: defaultdict[Hashable, list[Operation]] = defaultdict(list)
        self._single_waits: Counter[Hashable] = Counter()
        self._joins: defaultdict[Value, list[tuple[Operation, list[Value]]]] = defaultdict(list)
        """For a group, the ops that have added to it, each with its tokens."""
        self._before_free: dict[Value, set[Operation]] = {}
        kinds = {op.prototype.definition for op in order.ops}
        if kinds := {kind for kind in kinds if has_timing(kind) or Call in kind.interfaces}:
            for op in order.ops:
                if op.prototype.definition in kinds and has_timing(timing := timing_of(op)):
                    self._observe(op, timing)

    def _observe(self, op: Operation, definition: OpDefinition) -> None:
        self.concerned.add(op)
        trace = self.order.trace(op.block)[0]
        if joins := definition.get(JoinsGroup):
            for group in select(joins.group, op):
                self._joins[group].append((op, select(joins.token, op)))
        if (wait := definition.get(Wait)) and holds(wait.applies, op):
            tokens = select(wait.tokens, op)
            self._complete([*self._producers(tokens), *self._dequeued(op, wait, trace)], op, op)
            for group in tokens:
                joined = self._joins[group]
                while joined and self._is_always_followed(joined[-1][0], op, group):
                    join, members = joined.pop()
                    self._complete(list(self._producers(members)), op, join)
        work = definition.get(Asynchronous)
        if work and holds(work.applies, op):
            self.started[op] = work
            if work.queue:
                self._queued[trace, work.queue(op)].append(op)

    def _dequeued(self, op: Operation, wait: Wait, trace: Hashable) -> list[Operation]:
        key = trace, wait.queue and wait.queue(op)
        if wait.queue is None or key not in self._queued:
            return []
        self._single_waits[key] += 1
        if not wait.drains and self._single_waits[key] < len(self._queued[key]):
            return []
        del self._single_waits[key]
        return self._queued.pop(key)

    def _producers(self, tokens: Iterable[Value]) -> Iterator[Operation]:
        for token in tokens:
            op = token.defining_op
            if op and op in self.started and not isinstance(token.type, MemRefType):
                yield op

    def prerequisites(self, op: Operation) -> Iterator[Operation]:
        return self._producers(select(self.started[op].after, op))

    def _is_always_followed(self, join: Operation, wait: Operation, group: Value) -> bool:
        """The join lies in the wait's trace or in its branches and loops, and both mean one group."""
        order, trace = self.order, self.order.trace(wait.block)
        start = order.starts[trace[0]]
        if order.positions[join] < start or (order.defined_at(group) >= start and group.block not in trace):
            return False
        around = takewhile(lambda op: op is not wait.parent, islice(join.ancestors(), 1, None))
        return all(op.implements(RegionFlow) and op not in self.started for op in around)

    def _complete(self, pending: list[Operation], wait: Operation, beside: Operation) -> None:
        """`beside` is the op that takes the token, which must run whenever the work does."""
        while pending:
            op = pending.pop()
            if op not in self.covering and self.order.in_one_trace(op, beside):
                self.covering[op] = wait
                pending += self.prerequisites(op)

    def is_freed_after(self, work: Operation, buffer: Value) -> bool:
        """Whether the buffer's free is itself asynchronous, and its tokens order it after the work."""
        if buffer not in self._before_free:
            pending = [op for op in buffer.users if op in self.started and _frees(op, buffer)]
            found = self._before_free[buffer] = set(pending)
            while pending and len(found) < _SEARCH_LIMIT:
                op = pending.pop()
                earlier = {other for other in self.prerequisites(op) if self.order.in_one_trace(other, op)}
                pending += sorted(earlier - found, key=self.order.positions.__getitem__)
                found |= earlier
        return work in self._before_free[buffer]


def _frees(op: Operation, buffer: Value) -> bool:
    effects = effects_of(op)
    return effects is not None and buffer in effects.freed
