"""Makes the returns of one function keep the convention: by a copy, by a flag, or by leaving a result unowned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.lifetime.handovers import can_be_freed_through
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.analysis.lifetime.results import Results
from ir_opt.ir.diagnostics import Diagnostic
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_unused
from ir_opt.passes.frees.convention import Result, way_to_free
from ir_opt.passes.frees.families import Families
from ir_opt.passes.frees.result_flags import result_flags
from ir_opt.rewrite.maker import HEAP, Flag, Maker

Warnings = dict[Result | Value, Diagnostic]
"""By the result or buffer that gets no free."""

_NO_COPY = "it is not always theirs, and a copy could change what the program does"


def unowned_warning(result: Result, way_out: Operation, reason: str = _NO_COPY) -> Diagnostic:
    function, number = result
    message = f"callers get no free for result {number} of {describe(function)}: {reason}"
    return Diagnostic("warning", message, way_out.position)


class Returns:
    def __init__(
        self, families: Families, dropped: Collection[Result], warnings: Warnings, context: PassContext
    ) -> None:
        self.families, self.graph, self.context = families, families.graph, context
        self.warnings = warnings
        self.function = function = families.analyses.function
        self.new, self.copied = families.convention.new[function], families.convention.copied[function]
        self.flags = result_flags(function)
        self.nodes = {
            (op, number): self.graph.node(value)
            for op in self.graph.returns
            for number, value in enumerate(op.operands)
            if isinstance(value.type, MemRefType)
        }
        self.dropped = {number for _, number in self.nodes if (function, number) in dropped}
        self.owned: dict[int, Allocation] = {}
        """How callers free each result that they own."""
        self.has_copied = False
        self._left_alone: set[tuple[Operation, int]] = set()

    def in_need_of_plan(self) -> Iterator[Node]:
        """The returned values of which it must be known when they are owned."""
        borrowed = self._returned_with(FaultKind.RETURNS_BORROWED)
        for (_, number), node in self.nodes.items():
            if (number in self.copied and node in borrowed) or (number in self.flags and number in self.dropped):
                yield node

    def prepare(self, planned: Collection[Value]) -> None:
        """Settles the results that the plan says nothing of."""
        families = self.families
        self._find_kinds()
        unplanned = families.descendants([source for source in families.sources if source not in planned])
        doubtful, is_relied_on = self._doubtful(), self.function in families.convention.relied_on
        for (op, number), node in self.nodes.items():
            if node not in unplanned:
                continue
            if node in doubtful and number not in self.flags and number not in self.new:
                if number in self.copied and is_relied_on:
                    continue  # A caller already frees it, so it must be copied where in doubt.
                self._lend(op, number, _NO_COPY if number in self.dropped else None)
            self._left_alone.add((op, number))

    def settle(self, op: Operation, number: int, is_owned: Flag) -> None:
        if (op, number) not in self.nodes or number in self.new:
            return
        if number in self.flags:
            self._set_flag(op, self.flags[number], is_owned)
        elif is_owned is True or (op, number) in self._left_alone:
            return
        elif number in self.copied:
            self._copy(op, number, unless=is_owned)
        else:
            is_worth_a_warning = is_owned or number in self.dropped or not is_private(self.function)
            self._lend(op, number, _NO_COPY if is_worth_a_warning else None)

    def _returned_with(self, kind: FaultKind) -> set[Node]:
        return {self.graph.node(fault.buffer) for fault in self.families.ownership.faults if fault.kind is kind}

    def _doubtful(self) -> set[Node]:
        """The values that may not be the function's to give away."""
        families, graph = self.families, self.graph
        origins = graph.ancestors(self.nodes.values())
        # Which argument a callee hands back, the checker can tell if it follows the call.
        values = (node for node in origins if isinstance(node, Value) and node not in families.sources)
        handed_back = {value for value in values if families.convention.only_hands_back(value, families.analyses)}

        def is_foreign(node: Node) -> bool:
            if isinstance(node, Operation):
                return not node.implements(Call) and (node in graph.escaping or node in graph.held_by_unknown)
            if node in graph.escaping or node in families.calls.flags:
                return True
            is_from_call = isinstance(node, Value) and (op := node.defining_op) is not None and op.implements(Call)
            is_unknown = (is_from_call and node not in handed_back) or node in graph.held_by_unknown
            return is_unknown and node not in families.sources

        # Where the checker has lost track of a result, it may be all that the graph says.
        lent = (node for node in origins if node not in families.sources and not graph.sources.get(node))
        overlapping = families.analyses.get(Results).overlapping
        shared = (node for (_, number), node in self.nodes.items() if number in overlapping)
        unfollowed = self._returned_with(FaultKind.RETURNS_UNKNOWN) & {
            *graph.descendants([*handed_back, *lent]),
            *shared,
        }
        unchecked = () if families.ownership.is_complete else set(self.nodes.values()) - families.sources.keys()
        unfreeable = (node for (op, n), node in self.nodes.items() if not can_be_freed_through(op.operands[n]))
        foreign = graph.descendants(filter(is_foreign, origins))
        return {*self._returned_with(FaultKind.RETURNS_BORROWED), *unchecked, *unfollowed, *unfreeable, *foreign}

    def _find_kinds(self) -> None:
        sources = self.families.sources
        alike: defaultdict[object, list[Value]] = defaultdict(list)
        for source, kind in sources.items():
            alike[way_to_free(kind)].append(source)
        self.owned = {number: HEAP for _, number in self.nodes}
        found: dict[int, object] = {}
        for way, group in alike.items():
            reached = self.families.descendants(group)
            for op, number in (place for place, node in self.nodes.items() if node in reached):
                if found.setdefault(number, way) != way:
                    self._lend(op, number, "different ops free the buffers that it may be")
                elif number in self.owned:
                    self.owned[number] = sources[group[0]]

    def _set_flag(self, op: Operation, number: int, is_owned: Flag) -> None:
        if is_owned:
            old, op.operands[number] = op.operands[number], Maker.before(op).value(is_owned)
            erase_unused([old.defining_op])

    def _copy(self, op: Operation, number: int, unless: Flag) -> None:
        op.operands[number] = Maker.before(op).copy_unless(unless, op.operands[number])
        self.has_copied = True
        self.context.statistics["results copied"] += 1

    def _lend(self, op: Operation, number: int, reason: str | None) -> None:
        """Callers will not free this result. With a reason, that is worth a warning."""
        self.owned.pop(number, None)
        if reason:
            result = self.function, number
            self.warnings.setdefault(result, unowned_warning(result, op, reason))
