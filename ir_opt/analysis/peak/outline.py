"""What the profile needs of one function, whatever its arguments are. It builds on the function's own analyses.

Model: beyond those facts it guesses, as an estimate may: which values an unknown op passes on, which conditions tell
who owns a buffer, and that a call's result is new if the caller frees it.
Invariant: a guess may make a figure wrong, but never a program: no rewrite is safe because of one.
Not tried: sizes, which depend on the arguments. `sizes.py` works them out.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache

from ir_opt.analysis.flow.edges import Edge
from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.peak.nests import find_nests
from ir_opt.ir.blocks import Block
from ir_opt.ir.definitions import Trait
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.effects import OpEffects, calls_declared_function, effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, UNKNOWN
from ir_opt.ir.values import Value

Assignments = list[tuple[Value, Sequence[Value]]]
"""Each value that is set on an edge, and the values that it may be set to."""

_RUNS_ELSEWHERE = Trait.FUNCTION | Trait.SYMBOL_TABLE


class Outline:
    def __init__(self, analyses: FunctionAnalyses, bodies: Container[Operation]) -> None:
        order, edges = analyses.order, analyses.edges
        self.analyses = analyses
        self.function = order.function
        self.position, self.blocks, self.root = order.positions, order.blocks, analyses.views.root
        self.guards = analyses.guards.skipped_by
        self.returns = edges.returns
        self.jumps = {op: [_assignments([edge]) for edge in jumps] for op, jumps in edges.jumps.items()}
        self.to_arguments = {sender: _assignments(sent) for sender, sent in edges.to_arguments.items()}
        self.to_results = {sender: _assignments(sent) for sender, sent in edges.to_results.items()}
        self.guessed = {receiver for edge in edges if not edge.is_exact for receiver in edge.receivers}
        """What an unknown op sets. It may compute these from what it seems to pass on, as a reduction does."""
        self.nests = find_nests(order)
        self.irreducible_headers = _irreducible_headers(order)
        self.last_inside = {
            op: end - 1
            for op, end in order.ends.items()
            if op is not self.function and not op.has_trait(_RUNS_ELSEWHERE)
        }
        """The last position in the regions of an op."""
        self.effects = {op: effects for op in order.ops if (effects := effects_of(op))}
        self.callees: dict[Operation, Operation] = {}
        """Of the calls whose callee has a body, and no declaration that takes its place."""
        self.last_claim: dict[Value, Operation] = {}
        """The last op that frees or returns a root."""
        self.ownership_flags: set[Value] = set()
        """Values that come from addresses, or from the path taken, and so may tell who owns a buffer."""
        for block in order.starts:
            if block.owner is not self.function or block is not block.region.blocks[0]:
                self._add_flags(block.arguments)
        returns = set(self.returns)
        for op in order.ops:
            call, effects = op.interface(Call), self.effects.get(op)
            if call and not call.is_indirect and not calls_declared_function(op):
                callee = analyses.calls.callee(op)
                if callee and callee in bodies:
                    self.callees[op] = callee
            freed = effects.freed if effects else ()
            for value in op.operands if op in returns else freed:
                self.last_claim[self.root(value)] = op
            self._spread_flags(op, effects)

    def _spread_flags(self, op: Operation, effects: OpEffects | None) -> None:
        flags = self.ownership_flags
        if (effects and op.results and effects.kept) or not flags.isdisjoint(op.operands):
            written = effects.written if effects else op.operands
            flags.update(op.results, (self.root(value) for value in written if value.type.may_refer_to_memory))
        elif op.results and (not effects or op.regions or effects.freed):
            self._add_flags(op.results)

    def _add_flags(self, values: Iterable[Value]) -> None:
        self.ownership_flags.update(value for value in values if value.type is UNKNOWN or value.type == I1)

    def new_buffers(self, op: Operation) -> list[Value]:
        """A result of a call that we cannot follow shows itself to be new when the caller frees it."""
        if effects := self.effects.get(op):
            return effects.allocated
        if op in self.callees or not op.interface(Call):
            return []
        claims = ((result, self.last_claim.get(result)) for result in op.results)
        return [result for result, claim in claims if claim and claim in self.effects and self.effects[claim].freed]


def _irreducible_headers(order: ProgramOrder) -> set[Block]:
    """The first blocks of the loops that can also be entered from the side."""
    starts, tree = order.starts, cache(DominatorTree)
    jumps = ((block, to) for block in starts for to in block.successors if starts[to] <= starts[block])
    return {header for latch, header in jumps if not tree(header.region).dominates(header, latch)}


def _assignments(edges: Iterable[Edge]) -> Assignments:
    assignments: Assignments = []
    for edge in edges:
        if edge.is_exact:
            assignments += [(receiver, (value,)) for value, receiver in edge.pairs]
        elif edge.sender.successors:
            assignments += [(receiver, edge.values) for receiver in edge.receivers]
        else:  # From the end, since an op may put a token before what its region yields.
            assignments += [(r, (value,)) for r, value in zip(edge.receivers[::-1], edge.values[::-1], strict=False)]
    return assignments
