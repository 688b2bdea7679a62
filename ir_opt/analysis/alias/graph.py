"""Which values may refer to the same buffer, and which buffers escape the analysis."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeVar

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType, Type
from ir_opt.ir.values import Value

T = TypeVar("T")

Node = Hashable
"""A value that is no view, an op that mixes the buffers it is given, or `OUTSIDE`."""

OUTSIDE: Node = "outside"
"""The source of every buffer that the function did not allocate: arguments, loaded memrefs."""


class Escape(Enum):
    """Why a buffer may be in use at points that mention no alias of it."""

    KEPT = auto()
    KEPT_BY_CALLEE = auto()
    INDIRECT_CALL = auto()
    UNDECLARED = auto()
    NO_WAIT = auto()


class EscapePoint(NamedTuple):
    escape: Escape
    op: Operation


class AliasGraph:
    """An edge says that its target may be, or point into, any buffer that its source may be.

    A view shares the node of its source. `AliasTracer` fills the graph in.
    """

    def __init__(self, order: ProgramOrder) -> None:
        self.order = order
        self.bases: dict[Value, Value] = {}
        """For each view, the value at the head of its chain."""
        self.fresh: set[Value] = set()
        """The values that are certainly a new buffer."""
        self.sources: defaultdict[Node, list[Node]] = defaultdict(list)
        self.targets: defaultdict[Node, list[Node]] = defaultdict(list)
        self.escapes: dict[Node, EscapePoint] = {}
        self.held_by_unknown: set[Node] = set()
        """Something that we cannot see into may go on using these while an alias of them is alive."""
        self.waits: list[tuple[Node, Operation]] = []
        """An asynchronous use of the node lasts until the op."""
        self.freed: list[tuple[Node, Operation]] = []
        """With the op, or the call, that may free it."""
        self.entangling: set[Operation] = set()
        """The ops that do more with a buffer than access it or take a view of it."""
        self.returns: list[Operation] = []
        # Positions of ops, in order.
        self.barriers: list[int] = []
        self.unseen: list[int] = []
        """These may access any buffer from outside, without naming it."""
        self.allocating: list[int] = []

    def node(self, value: Value) -> Value:
        return self.bases.get(value, value)

    def may_allocate_between(self, after: int, before: int) -> bool:
        return bisect_right(self.allocating, after) < bisect_left(self.allocating, before)

    def barriers_for(self, type: Type) -> list[list[int]]:
        """In workgroup memory, any op that we cannot see into may be a barrier of its dialect's own."""
        space = str(type.memory_space) if isinstance(type, MemRefType) else ""
        is_workgroup = "workgroup" in space.lower() or space.startswith("3 ")
        return [self.barriers, self.unseen] if is_workgroup else [self.barriers]

    def ancestors(self, nodes: Iterable[Node]) -> Iterable[Node]:
        """The nodes, and all that they may come from."""
        return spread(((node, None) for node in nodes), self.sources)

    def descendants(self, nodes: Iterable[Node]) -> Iterable[Node]:
        return spread(((node, None) for node in nodes), self.targets)

    @cached_property
    def views(self) -> Mapping[Node, list[Value]]:
        views: dict[Node, list[Value]] = {}
        for view, base in self.bases.items():
            views.setdefault(base, []).append(view)
        return views

    def users(self, node: Node) -> list[Operation]:
        """Of the node's value and of its views."""
        if not isinstance(node, Value):
            return []
        users = list(node.users)
        for view in self.views.get(node, ()):
            users += view.users
        return users

    @cached_property
    def freeing(self) -> dict[Operation, None]:
        """The ops that may free a buffer, in order."""
        return dict.fromkeys(op for _, op in self.freed)

    @cached_property
    def escaping(self) -> Mapping[Node, EscapePoint]:
        """The nodes whose buffer may escape, by way of any descendant."""
        return spread(self.escapes.items(), self.sources)

    @cached_property
    def _components(self) -> Mapping[Node, Node]:
        neighbours = {
            node: self.sources.get(node, []) + self.targets.get(node, []) for node in (*self.sources, *self.targets)
        }
        neighbours[OUTSIDE] = [*neighbours.get(OUTSIDE, ()), *self.escapes]  # What escapes may come back.
        return spread(((node, node) for node in (OUTSIDE, *neighbours)), neighbours)

    def component(self, node: Node) -> Node:
        """Nodes of different components never refer to the same buffer."""
        return self._components.get(node, node)


def is_in_default_space(buffer: Value) -> bool:
    """Then it is private to the thread that allocates it."""
    return isinstance(buffer.type, MemRefType) and buffer.type.memory_space is None


def spread(seeds: Iterable[tuple[Node, T]], edges: Mapping[Node, list[Node]]) -> dict[Node, T]:
    """Gives each node the label of the first seed that reaches it. Each edge is followed once."""
    labels: dict[Node, T] = {}
    for seed, label in seeds:
        if seed not in labels:
            labels[seed] = label
            reached = [seed]
            for node in reached:
                for neighbour in edges.get(node, ()):
                    if neighbour not in labels:
                        labels[neighbour] = label
                        reached.append(neighbour)
    return labels
