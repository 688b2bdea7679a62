"""List schedules that start each buffer late and end it early."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from ir_opt.ir.operation import Operation
from ir_opt.passes.schedule.graph import DependenceGraph

# The most ops that may be run early for the sake of one that frees something.
_MOST_LAZY_NEEDS = 32


def schedules(graph: DependenceGraph) -> Iterator[list[Operation]]:
    work = [number for number, change in enumerate(graph.changes) if not graph.is_lazy[number] and change == 0]
    yield _Schedule(graph).run(work)
    # Starting from the ops that only frees follow, each other op waits until one that needs it is due.
    final = [number for number in work if all(graph.changes[later] < 0 for later in graph.after[number])]
    yield _Schedule(graph).run(final)


class _Schedule:
    """Takes ops in a given order, each after all that it needs. Meanwhile it takes any that frees what it allocates."""

    def __init__(self, graph: DependenceGraph) -> None:
        self.graph = graph
        self.placed: dict[int, None] = {}
        self.waiting = [len(earlier) for earlier in graph.before]
        self.candidates: list[int] = []

    def run(self, order: Iterable[int]) -> list[Operation]:
        for number in range(len(self.graph.ops)):
            if self.graph.changes[number] < 0 and not self.graph.before[number]:
                self._place(number)
        for goal in (*order, *range(len(self.graph.ops))):
            pending = [(goal, False)]
            while pending:
                number, is_ready = pending.pop()
                if number in self.placed:
                    continue
                if is_ready:
                    self._place(number)
                    self._take_gains()
                else:
                    pending.append((number, True))
                    pending += [(other, False) for other in sorted(self.graph.before[number], key=self._urgency)]
        return [self.graph.ops[number] for number in self.placed]

    def _urgency(self, number: int) -> tuple[bool, int]:
        """The last in this order is taken first: real work before what can wait, and otherwise as in the text."""
        return not self.graph.is_lazy[number], -number

    def _place(self, number: int) -> None:
        """And each free that then waits for nothing."""
        graph, due = self.graph, [number]
        for placed in due:
            self.placed[placed] = None
            for later in graph.after[placed]:
                self.waiting[later] -= 1
                if graph.changes[later] >= 0:
                    if not graph.is_lazy[placed]:
                        heappush(self.candidates, later)
                elif not self.waiting[later]:
                    due.append(later)
                elif self.waiting[later] == 1:  # That op now frees something.
                    heappush(self.candidates, next(other for other in graph.before[later] if other not in self.placed))

    def _take_gains(self) -> None:
        graph = self.graph
        while self.candidates:
            number = heappop(self.candidates)
            if number in self.placed or graph.is_lazy[number] or (needs := self._lazy_needs(number)) is None:
                continue
            frees = (later for later in graph.after[number] if graph.changes[later] < 0 and self.waiting[later] == 1)
            if sum(graph.changes[other] for other in (*needs, *frees)) <= 0:
                for other in (*needs, number):
                    self._place(other)

    def _lazy_needs(self, number: int) -> list[int] | None:
        """The ops that it still needs, if all of them can be had at once."""
        found, pending = set[int](), [number]
        while pending:
            for other in self.graph.before[pending.pop()]:
                if other not in self.placed and other not in found:
                    if not self.graph.is_lazy[other] or len(found) > _MOST_LAZY_NEEDS:
                        return None
                    found.add(other)
                    pending.append(other)
        return sorted(found)
