"""Which values may refer to the same buffer, and which buffers escape the analysis.

Model: a graph whose nodes are view roots. An edge says that its target may be, point into, or keep in use any
buffer that its source may be. `OUTSIDE` is the source of all that the function did not allocate.
Invariant: each use of a buffer is a use of a descendant of its allocation, a recorded wait or an `unseen` op,
unless a descendant escapes. That rests on the one assumption of docs/passes.md.
Not tried: which path is taken, which iteration a buffer is from, or which of its elements are meant.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ir_opt.analysis.alias.views import ViewRoots
from ir_opt.analysis.flow.graphs import reachable, spread
from ir_opt.analysis.flow.order import ProgramOrder, any_between
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

Node = Hashable
"""A value that is no view, an op that mixes the buffers it is given, or `OUTSIDE`."""

OUTSIDE: Node = "outside"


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
    """`build.py` fills it in."""

    def __init__(self, order: ProgramOrder, views: ViewRoots) -> None:
        self.order = order
        self.views = views
        self.node = views.root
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
        self.passing_on: set[Operation] = set()
        """The ops after which a buffer that they were given may be reached other than through its views."""
        self.address_ops: list[Operation] = []
        self.compared: list[Node] = []
        """The buffers whose addresses are compared, which is no escape."""
        self.separated: list[tuple[Node, Operation]] = []
        """With the op, or the call, that may promise that it is an allocation of its own."""
        self.returns: list[Operation] = []
        # Positions of ops, in order.
        self.allocating: list[int] = []
        self.barriers: list[int] = []
        self.device_switches: list[int] = []
        self.possible_device_switches: list[int] = []
        """Code that we cannot see. What is given a buffer is taken to work on it, and so to leave the device alone."""
        self.unseen: list[int] = []
        """These may access any buffer from outside, without naming it."""

    def may_allocate_between(self, after: int, before: int) -> bool:
        return any_between(self.allocating, after, before)

    @property
    def allocating_ops(self) -> list[Operation]:
        """The allocations, and the calls and unknown ops that may hold one."""
        return [self.order.ops[position] for position in self.allocating]

    @property
    def returned(self) -> list[Value]:
        """The node of each operand of each return."""
        return [self.node(value) for op in self.returns for value in op.operands]

    def ancestors(self, nodes: Iterable[Node]) -> Mapping[Node, None]:
        """The nodes, and all that they may come from."""
        return reachable(nodes, self.sources)

    def descendants(self, nodes: Iterable[Node]) -> Mapping[Node, None]:
        return reachable(nodes, self.targets)

    def users(self, node: Node) -> list[Operation]:
        """Of the node's value and of its views."""
        return self.views.users(node) if isinstance(node, Value) else []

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
