"""Splits and merges frees so that they can move further. Each path keeps exactly the frees it had.

A free gains nothing unless it passes an allocation, so across branches the IR is otherwise left alone.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache

from ir_opt.analysis.alias.graph import AliasGraph
from ir_opt.analysis.flow.forks import Fork, Forks
from ir_opt.analysis.lifetime.frees import Free, compared_by, freed_by
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.builder import InsertionPoint, inherit_origin
from ir_opt.ir.cloning import IRMapping
from ir_opt.ir.interfaces import Branch, ConditionalFree, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.rewriter import Rewriter
from ir_opt.ir.values import Value
from ir_opt.passes.frees.explain import Explanations
from ir_opt.passes.frees.plan import Plan

# Each copy of a guard is made whole and then pruned, which takes quadratic time.
_MAX_GUARD_COPIES = 64

# One free of several buffers


def split_joint_frees(graph: AliasGraph, explanations: Explanations) -> bool:
    """Gives a free of its own to each group of buffers that can be none of the others."""
    ops = [op for op in graph.freeing if op.implements(ConditionalFree)]
    return any([_split_joint_free(graph, op, explanations) for op in ops])  # noqa: C419 - try them all


def _split_joint_free(graph: AliasGraph, op: Operation, explanations: Explanations) -> bool:
    joint, buffers = op.interface(ConditionalFree), freed_by(op)
    if not joint or not (compared := compared_by(op)) or not buffers:
        return False
    # A new buffer differs from all that were defined before it, and from other new ones. So a component
    # holds together only its values that may be anything, and the new buffers born before those.
    latest: dict[Hashable, int] = {}
    for node in map(graph.node, compared):
        if node not in graph.fresh:
            latest[graph.component(node)] = max(graph.order.defined_at(node), latest.get(graph.component(node), -2))

    def group_of(value: Value) -> Hashable:
        node = graph.node(value)
        is_apart = node in graph.fresh and graph.order.defined_at(node) > latest.get(graph.component(node), -2)
        return node if is_apart else (graph.component(node),)

    retained = select(joint.retained, op)
    held = set(map(group_of, retained))
    groups: defaultdict[Hashable, list[tuple[Value, Value]]] = defaultdict(list)
    for buffer, condition in zip(buffers, select(joint.conditions, op), strict=True):
        groups[None if group_of(buffer) in held else group_of(buffer)].append((buffer, condition))
    rest = groups.pop(None, [])
    if len(groups) + bool(retained) < 2:
        return False

    def insert(pairs: Sequence[tuple[Value, Value]], retained: Sequence[Value]) -> Operation:
        part = inherit_origin(joint.build([b for b, _ in pairs], [c for _, c in pairs], retained), op)
        part.attributes.update({name: value for name, value in op.attributes.items() if name != SEGMENTS})
        explanations.distances[part] = explanations.distances[op]
        return InsertionPoint(op).insert(part)

    for pairs in groups.values():
        insert(pairs, ())
    if rest or any(result.users for result in op.results):
        for old, new in zip(op.results, insert(rest, retained).results, strict=True):
            new.name = old.name
            old.replace_all_uses_with(new)
    explanations.reshaped(op, "split", "its buffers are distinct")
    op.erase()
    return True


def split_guards(plan: Plan, explanations: Explanations) -> bool:
    """Repeats a guard for each buffer that it frees, if one of those could go further alone."""
    graph, replaced = plan.graph, []
    for free, limit, _, _ in plan.moves.values():
        nodes = dict.fromkeys(map(graph.node, free.buffers)) if free.inner else ()
        if not 1 < len(nodes) <= _MAX_GUARD_COPIES or not plan.may_be_copied(free):
            continue
        position = plan.order.positions[free.op]
        earliest = min(plan.limit_from(free._replace(buffers=[buffer]), position) for buffer in free.buffers)
        gains = graph.may_allocate_between(earliest, limit.position + 1)
        if not gains or any(len(freed_by(op)) > 1 for op in free.inner):
            continue
        for node in nodes:
            mapping = IRMapping()
            Rewriter(InsertionPoint(free.op)).clone(free.op, mapping)
            for op in free.inner:
                if any(graph.node(buffer) is not node for buffer in freed_by(op)):
                    mapping.lookup(op).erase()
        explanations.reshaped(free.op, "split", "its guard holds buffers that die at different points")
        replaced.append(free)
    return _erase(replaced)


# The same free on every path out of a branch, or into a join


def merge_across_branches(plan: Plan, explanations: Explanations) -> bool:
    """Replaces equal frees, one at the start of each way on from a branch, by one before the branch."""
    order = plan.order
    equal_frees = _EqualFrees()
    alike: defaultdict[tuple[Operation | Region, Hashable], dict[Block, Free]] = defaultdict(dict)
    for free, _, start, _ in plan.moves.values():
        if isinstance(start, Block) and start is order.trace(start)[0] and plan.may_be_copied(free):
            scope = start.owner if start is start.region.blocks[0] else start.region
            alike[scope, equal_frees.of(free)].setdefault(start, free)
    forks, replaced = Forks(order), []
    for (scope, _), frees in alike.items():
        # Those beyond the last use come first: they can merge in one step, however many they are.
        last_use = plan.limit_from(next(iter(frees.values())), max(map(order.starts.__getitem__, frees)))
        for after in last_use, -1:
            replaced += _merge(frees, forks.leading_to(scope, list(frees), after), plan, explanations) if frees else []
    return _erase(replaced)


def _merge(frees: dict[Block, Free], forks: list[Fork], plan: Plan, explanations: Explanations) -> list[Free]:
    """Takes the frees that it replaces out of `frees`, and returns them."""
    replaced: list[Free] = []
    for branch, blocks, end in forks:
        if all(block in frees for block in blocks):
            limit = plan.limit_from(frees[blocks[0]], end)
            if limit < plan.order.positions[branch] and plan.graph.may_allocate_between(limit, end):
                _copy_before(branch, frees[blocks[0]], plan, explanations)
                replaced += [frees.pop(block) for block in blocks]
    for free in replaced:
        explanations.reshaped(free.op, "merged", "every path frees the buffer")
    return replaced


class _EqualFrees:
    """Sorts frees into those that do the same to the same values."""

    def __init__(self) -> None:
        self._examples: defaultdict[Hashable, list[Free]] = defaultdict(list)

    def of(self, free: Free) -> Operation:
        """One op for all that are alike."""
        examples = self._examples[tuple(free.needs), tuple(op.name for op in free.parts)]
        example = next((other for other in examples if _are_equal(free, other)), free)
        if example is free:
            examples.append(free)
        return example.op


def _are_equal(a: Free, b: Free) -> bool:
    from ir_opt.rewrite.equivalence import Comparison

    counterparts: dict[Value | Block, Value | Block] = {}
    for x, y in zip((*a.feeders, a.op), (*b.feeders, b.op), strict=False):
        outside = Comparison().outside_pairs(x, y)
        if outside is None or any(counterparts.get(mine, mine) is not theirs for mine, theirs in outside):
            return False
        counterparts.update(zip(x.results, y.results, strict=True))
    return len(a.feeders) == len(b.feeders)


def _copy_before(op: Operation, free: Free, plan: Plan, explanations: Explanations) -> None:
    rewriter, mapping = Rewriter(InsertionPoint(op)), IRMapping()
    for part in (*free.feeders, free.op):
        copy = rewriter.clone(part, mapping)
    passed = plan.order.positions[free.op] - plan.order.positions[op]
    explanations.distances[copy] = explanations.distances[free.op] + max(passed, 1)


def _erase(frees: list[Free]) -> bool:
    """Only at the end of a round, since the plan refers to them. Returns whether there were any."""
    for free in frees:
        free.op.erase()
    feeders = dict.fromkeys(feeder for free in frees for feeder in free.feeders)
    for feeder in reversed(feeders):
        if not any(result.users for result in feeder.results):
            feeder.erase()
    return bool(frees)


def split_at_joins(plan: Plan, explanations: Explanations) -> bool:
    """Replaces a free at the start of a join by one on each way in, if one of those can gain."""
    order, replaced = plan.order, []
    predecessors = cache(Region.predecessors)
    for free, _, join, _ in plan.moves.values():
        if not isinstance(join, Block) or join is join.region.blocks[0] or not plan.may_be_copied(free):
            continue
        jumps = [block.last for block in predecessors(join.region)[join] if block.last and block in order.starts]
        gains = False
        for jump in jumps:
            end = order.positions[jump]
            is_plain = len(jump.successors) == 1 and jump.implements(Branch) and end < order.starts[join]
            if not is_plain or (limit := plan.limit_from(free, end + 1)) >= end:
                break
            gains |= plan.graph.may_allocate_between(max(limit, order.starts[order.trace(jump.block)[0]] - 1), end)
        else:
            if gains and not any(value.owner is join for value in free.needs):
                for jump in jumps:
                    _copy_before(jump, free, plan, explanations)
                explanations.reshaped(free.op, "split", "one of the paths to it is done with the buffer early")
                replaced.append(free)
    return _erase(replaced)
