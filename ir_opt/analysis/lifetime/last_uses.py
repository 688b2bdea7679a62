"""How far up a free may go: the last point at which its buffer may still be in use.

Model: a buffer is in use wherever anything that it may become is used. A freed value that is itself an alias stands
for all that it may have come from. So last uses flood up the alias graph and then down, each edge once.
Invariant: between the limit and the free, no op uses a value that may be the freed buffer. Uses *after* the free are
of another buffer (the program is taken to be right), but they show that values are reused round a loop. Then any use
in the alias component counts, except of buffers that are born after the freed value and so cannot be it.
Not tried: which path is taken. A buffer that escapes has no last use.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from ir_opt.analysis.alias.graph import OUTSIDE, AliasGraph, Escape, Node
from ir_opt.analysis.flow.graphs import spread
from ir_opt.analysis.lifetime.fences import FenceKind, Fences
from ir_opt.analysis.predicates import entry_arguments
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Reason(Enum):
    """Why a free can go no further up, though its buffer does not escape."""

    LAST_USE = auto()
    UNSEEN_USE = auto()
    OPERAND = auto()
    BRANCH = auto()
    STILL_IN_USE = auto()
    NOT_ONLY_A_FREE = auto()
    UNREACHABLE = auto()


class Limit(NamedTuple):
    """A free must stay after the op at `position`. If that is not above it, it must not move at all."""

    position: int
    reason: Reason | Escape | FenceKind
    culprit: Operation | None = None


class _ComponentUses(NamedTuple):
    """The uses of all of a component's nodes, in order."""

    positions: list[int]
    births: list[int]
    """The position of the allocation, for a use of a certainly new buffer; else -1."""
    previous_older: list[int]
    """The index of the last use before this one that has an earlier birth."""


class LastUses:
    def __init__(self, graph: AliasGraph, fences: Fences, frees: Collection[Operation]) -> None:
        """`frees`, and the ops that serve only them, do not count as uses."""
        self.graph = graph
        self.order = graph.order
        self._fences = fences
        self._frees = frees
        self._extra_uses: defaultdict[Node, list[int]] = defaultdict(list, {OUTSIDE: list(graph.unseen)})
        for node, wait in graph.waits:
            self._extra_uses[node].append(self.order.positions[wait])
        self._unseen = set(graph.unseen)
        self._held_components = set(map(graph.component, graph.held_by_unknown))
        self._component_uses: dict[tuple[Node, bool], _ComponentUses] = {}

        # The last use of all that a node may become; then of all that whatever it came from may become.
        last_own = {node: max(self._uses(node), default=-1) for node in graph.sources | graph.targets}
        below = spread(sorted(last_own.items(), key=itemgetter(1), reverse=True), graph.sources)
        self._last_uses = spread(sorted(below.items(), key=itemgetter(1), reverse=True), graph.targets)
        # A buffer that escapes may come back as any buffer from outside, except as an argument.
        arguments = set(entry_arguments(self.order.function))
        loaded = [node for node in graph.targets.get(OUTSIDE, ()) if node not in arguments]
        returning = [(node, escape) for escape in islice(graph.escapes.values(), 1) for node in loaded]
        self._escapes = {**spread([*graph.escaping.items(), *returning], graph.targets), **graph.escaping}

    def _uses(self, node: Node) -> list[int]:
        positions, frees = self.order.positions, self._frees
        found = [positions.get(user, -1) for user in self.graph.users(node) if user not in frees]
        return found + self._extra_uses[node] if node in self._extra_uses else found

    def limit(self, buffer: Value, free: Operation, position: int, compared_at: int = -1) -> Limit:
        """For a free that stands at `position`.

        `compared_at` is the last op that compares an address which may be this buffer's. If an alias
        outlives the free, the address must not get the chance to become another buffer's before that.
        """
        graph = self.graph
        node = graph.node(buffer)
        if escape := self._escapes.get(node):
            return Limit(position, *escape)
        last = final = self._last_uses[node] if node in self._last_uses else max(self._uses(node), default=-1)
        if final >= position or node not in graph.fresh:
            last = self._last_component_use(node, min(position, final + 1))
        is_used_later = final >= position and self.order.ops[final] is not free
        if is_used_later and (compared_at > last or graph.component(node) in self._held_components):
            return Limit(position, Reason.STILL_IN_USE, self.order.ops[final])
        if (fence := self._fences.above_free(buffer, free, position)) and fence.position > last:
            return Limit(*fence)
        is_unseen = node not in graph.fresh and last in self._unseen
        is_unseen = is_unseen and node not in map(graph.node, self.order.ops[last].operands)
        return Limit(last, Reason.UNSEEN_USE if is_unseen else Reason.LAST_USE)

    def _last_component_use(self, node: Value, before: int) -> int:
        """Skips the buffers allocated after the node's definition: in a loop, those are the next iteration's."""
        born_by = self.order.defined_at(node)
        key = component, is_fresh = self.graph.component(node), node in self.graph.fresh
        if key not in self._component_uses:
            members = self._members.get(component, [node])
            self._component_uses[key] = self._collect_uses([m for m in members if not (is_fresh and m is OUTSIDE)])
        uses = self._component_uses[key]
        index = bisect_left(uses.positions, before) - 1
        while index >= 0 and uses.births[index] > max(born_by, -1):
            index = uses.previous_older[index]
        return uses.positions[index] if index >= 0 else -1

    @cached_property
    def _members(self) -> Mapping[Node, list[Node]]:
        members: dict[Node, list[Node]] = {}
        for node in dict.fromkeys((OUTSIDE, *self._last_uses, *self.graph.escapes)):
            members.setdefault(self.graph.component(node), []).append(node)
        return members

    def _collect_uses(self, nodes: list[Node]) -> _ComponentUses:
        entries = []
        for node in nodes:
            birth = self.order.defined_at(node) if isinstance(node, Value) and node in self.graph.fresh else -1
            entries += [(position, birth) for position in self._uses(node)]
        entries.sort()
        uses = _ComponentUses([position for position, _ in entries], [birth for _, birth in entries], [])
        for index, birth in enumerate(uses.births):
            older = index - 1
            while older >= 0 and uses.births[older] >= birth:
                older = uses.previous_older[older]
            uses.previous_older.append(older)
        return uses
