"""Moves each free up to just after the last use of its buffer."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count, groupby
from operator import attrgetter

from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.blocks import Block
from ir_opt.passes.base import BufferPass, PassContext
from ir_opt.passes.frees.explain import Explanations
from ir_opt.passes.frees.plan import Move, Plan
from ir_opt.passes.frees.reshape import merge_across_branches, split_at_joins, split_guards, split_joint_frees

# Leaving a nested branch takes a round, as does following another comparing free. The cap keeps the pass linear.
_MAX_ROUNDS = 16


@dataclass(frozen=True)
class OptimizeAllocationLiveness(BufferPass):
    """Move each free up to just after the last use of its buffer."""

    name = "optimize-allocation-liveness"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        self._move(analyses, Explanations(context))

    def _move(self, analyses: FunctionAnalyses, explanations: Explanations) -> None:
        for round in count():
            if round < _MAX_ROUNDS and analyses.aliases.address_ops and _simplify_alias_checks(analyses, explanations):
                continue
            if split_joint_frees(analyses.aliases, explanations):
                continue
            plan = Plan(analyses)
            # Each of these gives some frees a new place to start from, or less to wait for.
            steps = (
                (_move_comparing, split_guards, merge_across_branches, split_at_joins) if round < _MAX_ROUNDS else ()
            )
            if not any(step(plan, explanations) for step in steps):
                break
        moves = [move for move in plan.moves.values() if move.point and not move.free.compared]
        explanations.add_distances(plan, moves)
        explanations.report(plan)
        _carry_out(plan, moves)


class PrepareFrees(OptimizeAllocationLiveness):
    """The same as an early stage of a composite pass, where only the last placing of the frees is worth reporting."""

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        unreported = PassContext()
        unreported.cache, unreported.analyses = context.cache, context.analyses
        self._move(analyses, Explanations(unreported))


def _simplify_alias_checks(analyses: FunctionAnalyses, explanations: Explanations) -> bool:
    from ir_opt.passes.frees.alias_checks import simplify_alias_checks  # Most programs have none.

    return simplify_alias_checks(analyses, explanations.context)


def _move_comparing(plan: Plan, explanations: Explanations) -> bool:
    """The frees that compare addresses go first, since the others may have to wait for them."""
    moves = [move for move in plan.moves.values() if move.free.compared and plan.distance(move)]
    explanations.add_distances(plan, moves)
    _carry_out(plan, moves)
    return bool(moves)


def _carry_out(plan: Plan, moves: list[Move]) -> None:
    """A free only moves up its own trace, so it still dominates the users of its results.

    The lowest point is served first, while the op that marks it has not moved itself.
    """
    order = plan.order
    groups = [list(group) for _, group in groupby(sorted(moves, key=attrgetter("rank")), attrgetter("point"))]
    for group in reversed(groups):
        point, start = group[0].point, group[0].rank[0]
        assert point
        arriving = (op for move in group for op in (*move.free.feeders, move.free.op) if order.positions[op] >= start)
        for op in dict.fromkeys(arriving):
            if isinstance(point, Block):
                op.move_to(point, point.first)
            else:
                op.move_after(point)
            point = op
