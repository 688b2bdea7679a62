"""Plans the frees of the buffers that loops carry anew.

mlir-opt keeps a loop's first value until the loop ends, and frees each later one at the end of a turn, under a flag.
Here the loop owns its first value if nothing else needs that, and each value goes at its last use.
"""

from __future__ import annotations

from collections import defaultdict

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.call_graph import CallGraph
from ir_opt.analysis.flow.graphs import reachable
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.ownership import FaultKind
from ir_opt.analysis.predicates import is_loop
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.interfaces import Allocation
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.rewiring import remove_operand, remove_receiver
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext
from ir_opt.passes.cleanup import erase_unused, take_known_ways
from ir_opt.passes.frees.carried_scratch import carried_scratch
from ir_opt.passes.frees.convention import Convention
from ir_opt.passes.frees.families import Families, erase_free
from ir_opt.passes.frees.transfer import OwnershipTransfer
from ir_opt.rewrite.maker import Maker


def replan_loops(analyses: FunctionAnalyses, context: PassContext) -> None:
    _settle_known_flags(analyses)
    families = _families(analyses, context)
    chosen = _sound_families(families)
    owners, sources, old_frees = families.plan(chosen)
    lenders = [lender for lender, borrowers in owners.borrowers.items() if borrowers]
    scratch = {lender: carried_scratch(lender, analyses, owners.ignored) for lender in lenders}
    # Where a value only may be a buffer, comparing addresses can free it sooner than any plan.
    if borrowing := {families.of[lender] for lender, found in scratch.items() if not found}:
        owners, sources, old_frees = families.plan(chosen - borrowing)
    has_changed = bool(old_frees)
    if renewed := [found for lender, found in scratch.items() if found and lender in sources]:
        for free in old_frees:
            erase_free(free)
        for each in renewed:
            context.remark(each.allocation, "each turn of the loop that carries this buffer now allocates its own")
        buffers = [*sources, *(each.renew() for each in renewed)]
        families = _families(analyses, context)
        owners, sources, old_frees = families.plan({families.of[each] for each in buffers if each in families.of})
    for loop in dict.fromkeys(way.sender for endings in owners.endings.values() for way, _ in endings.moves):
        if loop.regions:
            context.remark(loop, "this loop takes over the buffers that it starts from")
    OwnershipTransfer(owners, sources, context).carry_out(lambda op, number, is_owned: None)
    for free in old_frees:
        erase_free(free)
    if has_changed:
        erase_dead_flags(analyses)


def _families(analyses: FunctionAnalyses, context: PassContext) -> Families:
    call_graph = CallGraph([analyses.function], analyses.calls.callee)
    return Families(analyses, Convention(call_graph, context.analyses_like(analyses)))


def _sound_families(families: Families) -> set[Node]:
    """Those that a loop carries, that the function allocates itself, and whose frees are all there and right."""
    graph, ownership = families.graph, families.ownership
    receivers = (value for value in families.analyses.edges.incoming if value in families.of)
    chosen = {families.of[value] for value in receivers if _is_carried(value)}
    unsound = [fault.buffer for fault in ownership.faults if fault.kind is not FaultKind.RETURNS_BORROWED]
    makers = graph.allocating_ops
    given = [result for op in makers if not op.implements(Allocation) for result in op.results]
    unsound += [value for value in graph.descendants(given) if isinstance(value, Value)]
    unsound += [s for s in families.sources if not (s.defining_op and s.defining_op.implements(Allocation))]
    chosen -= {families.of.get(graph.node(value)) for value in (*unsound, *ownership.unfollowed)}
    return {family for family in chosen if families.frees[family]} if ownership.is_complete else set()


def _is_carried(value: Value) -> bool:
    block = value.block
    return block is not None and value.owner is block and is_loop(block.owner)


def _settle_known_flags(analyses: FunctionAnalyses) -> None:
    """A loop that is sure to run, and yields a constant, has that as its result."""
    known = []
    for flag, edges in analyses.edges.incoming.items():
        if flag.type == I1 and flag.users and flag.block and all(edge.is_exact for edge in edges):
            sent = {constant_of(edge.value_for(flag)) for edge in edges if not edge.is_never_taken}
            if len(sent) == 1 and None not in sent:
                known.append((flag, bool(sent.pop())))
    constants = []
    for flag, value in known:
        anchor = flag.defining_op or (flag.block and flag.block.first)
        assert isinstance(anchor, Operation)
        constants.append(Maker.before(anchor).value(value))
        flag.replace_all_uses_with(constants[-1])
    for constant in constants:
        take_known_ways(constant)


def erase_dead_flags(analyses: FunctionAnalyses) -> None:
    """Those that only feed one another."""
    slots: defaultdict[Value, list[tuple[Operation, int]]] = defaultdict(list)
    needs: defaultdict[Value, list[Value]] = defaultdict(list)
    receivers: defaultdict[tuple[Operation, int], list[Value]] = defaultdict(list)
    for edge in analyses.edges:
        if edge.is_exact and not edge.sender.successors and not analyses.order.has_unreachable_blocks:
            first = len(edge.sender.operands) - len(edge.values)
            for number, (value, flag) in enumerate(edge.pairs, first):
                if flag.type == I1:
                    slots[flag].append((edge.sender, number))
                    receivers[edge.sender, number].append(flag)
                    needs[flag].append(value)
    used = []
    for op in analyses.order.ops:
        is_logic = [result.type for result in op.results] == [I1] and is_stateless(op)
        for number, value in enumerate(op.operands):
            if is_logic:
                needs[op.result].append(value)
            elif (op, number) in receivers:
                for flag in receivers[op, number]:
                    needs[flag] += receivers[op, number]  # A loop's argument and its result go together.
            else:
                used.append(value)
    live = reachable(used, needs)
    dead = [flag for flag in slots if flag not in live]
    feeders = [value.defining_op for flag in dead for value in needs[flag]]
    for op, number in sorted({slot for flag in dead for slot in slots[flag]}, key=lambda slot: -slot[1]):
        remove_operand(op, number)
    erase_unused([*feeders, *(value.defining_op for value in needs if value not in live and value not in slots)])
    for flag in dead:
        remove_receiver(flag)
