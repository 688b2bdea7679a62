"""Recognises the ops, and the loop nests, that only fill a buffer or only move elements from one to another.

Model: one footprint that is written, and either one that is read or one value.
Invariant: a transfer does nothing else, and converts no element.
Not tried: whether it covers its target, which `coverage.py` tells.
"""

from __future__ import annotations

from typing import NamedTuple

from ir_opt.analysis.access.coverage import dense_order, touches_each_once
from ir_opt.analysis.access.footprints import Footprint, footprints_of, is_inside, structure_of
from ir_opt.analysis.access.nests import nest_of
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.lifetime.history import are_alike
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value


class Transfer(NamedTuple):
    """All that an op does."""

    target: Footprint
    source: Footprint | Value
    """The elements that it copies, or the one value that it stores."""

    @property
    def is_fill(self) -> bool:
        return isinstance(self.source, Value)

    @property
    def is_on_device(self) -> bool:
        return self.target.structure is not None and self.target.structure.is_on_device

    @property
    def is_copy(self) -> bool:
        """Each element of one operand goes to the same subscripts of the other, which has the same shape."""
        source, target = self.source, self.target
        if isinstance(source, Value):
            return False
        if target.structure:
            return target.map is not None and target.map.is_permutation and source.map == target.map
        is_alike = source.value.type == target.value.type and source.window.shape == target.window.shape
        is_alike = is_alike and source.window.is_dense and target.window.is_dense
        is_outside = not any(is_inside(footprint.value, target.top) for footprint in (source, target))
        return (
            is_alike
            and is_outside
            and touches_each_once(target)
            and dense_order(source.pattern) == dense_order(target.pattern)
        )


def transfer_of(op: Operation, calls: CallSummaries) -> Transfer | None:
    if op.results:
        return None
    if structure := structure_of(op):
        if structure.stores is None:
            return None
        (target,) = footprints_of(op, op, structure.outputs, calls)
        if not isinstance(structure.stores.type, MemRefType):
            is_all = sum(map is not None for map in structure.maps) == 1
            return Transfer(target, structure.stores) if is_all else None
        inputs = [n for n, map in enumerate(structure.maps) if map and n != target.number]
        source = footprints_of(op, op, inputs, calls)[0]
        is_plain = len(inputs) == 1 and (not structure.is_on_device or _are_of_one_kind(source, target))
        return Transfer(target, source) if is_plain else None
    if (nest := nest_of(op, calls)) is None:
        return None
    if not nest.loads and _is_uniform(nest.stored, nest.store):
        return Transfer(nest.store, nest.stored)
    is_moved = [load.user for load in nest.loads] == [nest.stored.defining_op]
    return Transfer(nest.store, nest.loads[0]) if is_moved and nest.stored.block is nest.store.user.block else None


def _are_of_one_kind(*sides: Footprint) -> bool:
    a, b = (side.window.root.defining_op for side in sides)
    return a is not None and b is not None and are_alike(a, b)


def _is_uniform(stored: Value, target: Footprint) -> bool:
    """It is one element, and the same at each step."""
    type, op = target.value.type, stored.defining_op
    is_element = isinstance(type, MemRefType) and stored.type == type.element_type
    return is_element and (not is_inside(stored, target.top) or (op is not None and op.has_trait(Trait.CONSTANT)))
