"""Tells the user how far each free moved, or why it stayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache

from ir_opt.analysis.alias.graph import Escape
from ir_opt.analysis.lifetime.fences import FenceKind
from ir_opt.analysis.lifetime.frees import frees_memory
from ir_opt.analysis.lifetime.last_uses import Limit, Reason
from ir_opt.ir.definitions import is_declarable
from ir_opt.ir.diagnostics import Diagnostic, note
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.frees.plan import Move, Plan

# For each reason: its name in the statistics, what it says of the free, and of the op responsible.
_WORDING: dict[Reason | Escape | FenceKind, tuple[str, str, str]] = {
    Reason.LAST_USE: ("at the last use", "it follows the last use of the buffer or an alias", "last used here"),
    Reason.UNSEEN_USE: ("at the last use", "a buffer from outside may be used without being named", "as here"),
    Reason.OPERAND: ("needs an operand", "it follows the definition of its operand", "defined here"),
    FenceKind.DEVICE_SWITCH: ("device switch", "it stays on the device that is current for it", "this may switch it"),
    FenceKind.BARRIER: ("barrier", "other threads may use the buffer up to a barrier", "this is, or may be, a barrier"),
    Reason.BRANCH: ("control flow", "the code above it does not run exactly as often as it does", ""),
    Reason.STILL_IN_USE: ("still in use", "something that may hold the buffer is used after it", "used here"),
    Reason.NOT_ONLY_A_FREE: ("not only a free", "the op does more than free the buffer", ""),
    Reason.UNREACHABLE: ("unreachable", "it is never reached", ""),
    Escape.KEPT: ("escapes", "the buffer is stored or kept, or its address is taken", "it escapes here"),
    Escape.KEPT_BY_CALLEE: ("kept by a callee", "a callee keeps the buffer", "in this call"),
    Escape.INDIRECT_CALL: ("indirect call", "an indirect call may keep the buffer", "in this call"),
    Escape.UNDECLARED: ("undeclared", "an undeclared op or function may keep the buffer", "passed here"),
    Escape.NO_WAIT: ("no covering wait", "no wait is sure to cover an asynchronous use", "the use starts here"),
}

_OperandNodes = Callable[[Operation], set[Value]]


class Explanations:
    def __init__(self, context: PassContext) -> None:
        self.context = context
        self.distances: Counter[Operation] = context.cache.setdefault(Explanations, Counter())
        """How far each free has moved, over all rounds and all runs that share the cache."""

    def add_distances(self, plan: Plan, moves: list[Move]) -> None:
        for move in moves:
            self.distances[move.free.op] += plan.distance(move)

    def reshaped(self, free: Operation, verb: str, reason: str) -> None:
        self.context.statistics[f"frees {verb}"] += 1
        self.context.remark(free, f"free {verb}: {reason}")

    def report(self, plan: Plan) -> None:
        """Call it before anything moves."""
        order = plan.order
        # One op may hold back thousands of frees.
        self._operand_nodes: _OperandNodes = cache(lambda op: {plan.graph.node(value) for value in op.operands})
        for op, move in plan.moves.items():
            self._free(plan, op, move.limit, self.distances[op], move)
        covered = {*plan.moves, *(op for move in plan.moves.values() for op in move.free.inner)}
        for op in (op for op in plan.graph.freeing if op not in covered and frees_memory(op)):
            self._free(plan, op, Limit(-1, Reason.NOT_ONLY_A_FREE), 0, None)
        for op in order.function.walk() if order.has_unreachable_blocks else ():
            if op not in order.positions and frees_memory(op):
                self._free(plan, op, Limit(-1, Reason.UNREACHABLE), 0, None)

    def _free(self, plan: Plan, op: Operation, limit: Limit, distance: int, move: Move | None) -> None:
        statistic, reason, at_culprit = _WORDING[limit.reason]
        self.context.statistics["frees moved" if distance > 0 else f"frees kept: {statistic}"] += 1
        if not self.context.explain:
            return
        effects = effects_of(op)
        buffers = move.free.buffers if move else effects.freed if effects else []
        names = ", ".join(name for buffer in buffers if (name := plan.graph.node(buffer).name))
        subject = f"free of {names}" if names else "free"
        if distance > 0:
            message = f"{subject} moved up past {distance} op{'s' * (distance > 1)}: {reason}"
        else:
            message = f"{subject} stays: {reason}"
        notes = []
        culprit = limit.culprit or (plan.order.ops[limit.position] if limit.position >= 0 else None)
        if culprit and at_culprit:
            notes = [
                note(at_culprit, culprit.position),
                *(_advice(plan, move, culprit, self._operand_nodes) if move else ()),
            ]
        self.context.remark(op, message, *notes)


def _advice(plan: Plan, move: Move, culprit: Operation, operand_nodes: _OperandNodes) -> list[Diagnostic]:
    """A declaration helps if an undeclared op is what ties the culprit to the buffer."""
    graph, reason = plan.graph, move.limit.reason
    nodes = [graph.node(buffer) for buffer in move.free.buffers]
    accesses = "only accesses its buffers", 'reads = "all"\nwrites = "all"'
    if reason is Escape.UNDECLARED:
        return _declaration(culprit, *accesses)
    if reason is Reason.OPERAND or not operand_nodes(culprit).isdisjoint(nodes):
        return []
    for node in nodes:
        if (maker := node.defining_op) and maker in graph.held_by_unknown:
            # Not a position, which other ops of its name may lack.
            keys = f'allocates = "all"\n{accesses[1]}'
            return _declaration(maker, "returns only new buffers", keys) if len(maker.results) == 1 else []
        for borrower in graph.targets.get(node, ()):
            if isinstance(borrower, Operation) and borrower in graph.held_by_unknown:
                return _declaration(borrower, *accesses)
    return []


def _declaration(op: Operation, fact: str, keys: str) -> list[Diagnostic]:
    callee = Call.callee(op) if op.implements(Call) else None
    if callee == () or effects_of(op) or op.successors or not is_declarable(f"@{callee[-1]}" if callee else op.name):
        return []
    table, name = ("functions", callee[-1]) if callee else ("ops", op.name)
    key = "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in name)
    snippet = f'[{table}."{key}"]', *keys.splitlines()
    return [Diagnostic("note", f"if '{key}' {fact}, say so with --load-ops:", op.position, snippet=snippet)]
