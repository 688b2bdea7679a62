"""Recognises the loop nests that do what one structured op would: load, compute, and store one element.

Model: counted loops, each around the one store, which is the last access. All else in them is a load or stateless.
Invariant: the store is all that a nest does, so its `body` computes the same value wherever the loads read the same.
Not tried: branches, carried values, a second store, and nests of more than `_MOST_OPS` ops.
"""

from __future__ import annotations

from typing import NamedTuple

from ir_opt.analysis.access.footprints import Footprint, footprints_of
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

_MOST_OPS = 96


class Nest(NamedTuple):
    """Counted loops, each around the store. There may be none."""

    body: list[Operation]
    """The loads and the stateless ops, in order."""
    loads: list[Footprint]
    store: Footprint
    stored: Value


def nest_of(top: Operation, calls: CallSummaries) -> Nest | None:
    if top.results or not (top.implements(Counts) or top.implements(Subscripts)):
        return None
    loops, body, accesses = [], [], []
    for count, op in enumerate(top.walk(), 1):
        effects = effects_of(op)
        if count > _MOST_OPS or effects is None:
            return None
        if (subscripts := op.interface(Subscripts)) and (element := subscripts.element(op)):
            accesses += footprints_of(top, op, [op.operands.index(element.buffer)], calls)
        elif op.implements(Counts) and not op.results:
            loops.append(op)
        elif not (effects.is_stateless or (op.has_trait(Trait.TERMINATOR) and not op.operands)):
            return None
        if op.results:
            body.append(op)
    if not accesses or any(load.writes for load in accesses[:-1]):
        return None
    *loads, store = accesses
    stored = store.element.stored if store.element else None
    if stored is None or stored.type.may_refer_to_memory or not set(loops) <= set(store.user.ancestors()):
        return None
    return Nest(body, loads, store, stored)
