"""Makes one op of a chain of elementwise ops, or of one that feeds a reduction, where that lowers the peak.

Each element is still computed once, by the same ops in the same order, and so has the same bits.
"""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import structure_of
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import History
from ir_opt.analysis.peak.levels import Levels, needed_savings
from ir_opt.ir.blocks import Block
from ir_opt.ir.effects import is_stateless
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import surviving
from ir_opt.passes.inline.into_loads import IntoLoads
from ir_opt.passes.inline.into_ops import IntoOp
from ir_opt.passes.inline.production import (
    Production,
    keep_sources,
    keeps_peak,
    production_of,
    remove_producer,
    saving_of,
    starts_buffer,
)

# Each fusion copies the bodies so far, so this keeps the pass linear.
_LARGEST_BODY = 96


@dataclass(frozen=True)
class FuseElementwise(MemoryPass):
    """Compute an elementwise op inside the one op that reads its result, where that lowers the peak."""

    name = "fuse-elementwise"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        dependences, levels = analyses.dependences, Levels(analyses.function)
        for block in surviving(analyses.order.blocks_with_buffers()):
            successors: dict[Operation, Operation] = {}  # A reader that is replaced may be the next producer.
            for planned in _producers_worth_fusing(block, dependences, levels):
                op = planned
                while op in successors:
                    op = successors[op]
                if production := _fusable(op, dependences):
                    reader = production.readers[0].op
                    if (fused := _fuse(production, dependences, levels, context)) and fused is not reader:
                        successors[reader] = fused


def _producers_worth_fusing(block: Block, dependences: Dependences, levels: Levels) -> list[Operation]:
    """Those that the lowest peak needs. In most blocks the buffers at the highest op show that there are none."""
    ops = block.operations
    places, heights = {op: place for place, op in enumerate(ops)}, levels.estimated_levels(ops)
    held = _held_at(ops[heights.index(max(heights))], ops, dependences)
    users = {access.op for history in held.values() for access in history.accesses}
    productions = (_fusable(op, dependences) for op in ops if op in users)
    if not any(each and each.root in held and starts_buffer(each, dependences) for each in productions):
        return []
    chains = _chains(ops, dependences)
    needed = needed_savings(heights, [saving_of(chain, places, levels) for chain in chains])
    chosen = [link.op for chain, is_needed in zip(chains, needed, strict=True) if is_needed for link in chain]
    return sorted(chosen, key=places.__getitem__)


def _held_at(top: Operation, ops: list[Operation], dependences: Dependences) -> dict[Value, History]:
    """The buffers that the block has allocated up to an op, and not freed before it."""
    histories = (dependences.histories.of(op) for op in ops if op.order <= top.order)
    used = (each for each in histories if each and each.accesses)
    return {each.value: each for each in used if each.accesses[-1].place >= each.place_of(top)[1]}


def _chains(ops: list[Operation], dependences: Dependences) -> list[list[Production]]:
    """A buffer is saved for as long as each of its values, from the first on, goes straight into the next op."""
    chains: list[list[Production]] = []
    continues: dict[tuple[Operation, Value], list[Production]] = {}
    for production in filter(None, (_fusable(op, dependences) for op in ops)):
        chain = continues.pop((production.op, production.root), None)
        if chain is None:
            if not starts_buffer(production, dependences):
                continue
            chains.append(chain := [])
        chain.append(production)
        if production.is_overwritten_there:
            continues[production.readers[0].op, production.root] = chain
    return chains


def _fusable(op: Operation, dependences: Dependences) -> Production | None:
    structure = structure_of(op)
    if structure and (not structure.has_generic_form or structure.reductions or not _only_computes(op)):
        return None
    if (production := production_of(op, dependences, most_readers=1)) is None:
        return None
    reader = production.readers[0]
    # Read more than once, an element would be computed more than once.
    ways = {(read.user.block, coverage.dense_order(read.pattern)) for read in reader.reads}
    is_read_once = len(ways) == 1 and all(map(coverage.touches_each_once, reader.reads))
    is_exact = not any(map(_may_be_rounded_otherwise, (*op.walk(), *reader.op.walk())))
    return production if is_read_once and is_exact else None


def _only_computes(op: Operation) -> bool:
    """Its body has no assertion, no load and no call."""
    inner = op.regions[0].blocks[0].operations[:-1] if op.regions else []
    return len(inner) < _LARGEST_BODY and all(map(is_stateless, inner))


def _may_be_rounded_otherwise(op: Operation) -> bool:
    """Fast-math flags let a compiler contract or reorder ops that have come to stand together."""
    flags = op.prototype.attributes.get("fastmath") or op.prototype.attributes.get("fastmathFlags")
    return "fastmath" in str(op) if op.is_opaque else flags is not None and "<none>" not in str(flags)


def _fuse(production: Production, dependences: Dependences, levels: Levels, context: PassContext) -> Operation | None:
    op, reader = production.op, production.readers[0]
    is_first = starts_buffer(production, dependences)
    plan = (IntoOp if production.write.structure else IntoLoads)(production, reader, dependences)
    if not plan.is_possible or not keeps_peak(production, dependences, levels, is_first=is_first):
        return None
    context.remark(op, f"fused into the op that reads {production.root.name or 'its result'}")
    context.statistics["ops fused"] += 1
    keep_sources(production)
    fused = plan.carry_out()
    remove_producer(production, dependences, is_first=is_first)
    return fused
