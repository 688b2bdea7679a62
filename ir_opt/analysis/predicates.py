"""The questions that one op or value answers by itself, from the IR as it is now."""

from __future__ import annotations

from collections.abc import Iterator

from ir_opt.ir.attributes import IntegerAttr
from ir_opt.ir.effects import OpEffects, effects_of
from ir_opt.ir.interfaces import Allocation, RegionFlow, Repetition
from ir_opt.ir.interfaces.scalars import Element, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

# Views


def view_behind(value: Value) -> OpEffects | None:
    """The effects of the op that makes it, if it is a view."""
    op = value.defining_op
    effects = effects_of(op) if op and op.operands and op.results[0] is value else None
    return effects if effects and effects.viewed else None


def views_behind(value: Value) -> Iterator[OpEffects]:
    """Each view on the way back to its root, once: where ops come in any order, a view may be its own source."""
    seen = set()
    while value not in seen and (view := view_behind(value)) and (source := view.viewed):
        seen.add(value)
        yield view
        value = source


def is_pure_view(op: Operation) -> bool:
    effects = effects_of(op)
    return effects is not None and effects.is_pure_view


def is_only_a_view(op: Operation) -> bool:
    """It is pure, and nothing uses the sizes or strides that it may give besides."""
    return is_pure_view(op) and not any(result.users for result in op.results[1:])


# Loads and stores


def element_at(op: Operation) -> Element | None:
    """What it loads or stores, if it is a plain load or store."""
    subscripts = op.interface(Subscripts)
    return subscripts.element(op) if subscripts else None


# Allocations and frees


def is_on_stack(op: Operation) -> bool:
    allocation = op.interface(Allocation)
    return allocation is not None and allocation.on_stack


def padding_of(allocation: Operation | None) -> int:
    """The most bytes that its alignment adds."""
    alignment = allocation.prototype.attributes.get("alignment") if allocation else None
    return alignment.value if isinstance(alignment, IntegerAttr) else 0


def is_in_default_space(buffer: Value) -> bool:
    return isinstance(buffer.type, MemRefType) and buffer.type.memory_space is None


def only_frees(op: Operation) -> bool:
    effects = effects_of(op)
    return effects is not None and effects.only_frees


# Regions


def is_loop(op: Operation) -> bool:
    """Its regions run any number of times, one run after another."""
    flow = op.interface(RegionFlow)
    return flow is not None and flow.repetition is Repetition.LOOP


def is_branch(op: Operation) -> bool:
    """Exactly one of its regions runs, once."""
    flow = op.interface(RegionFlow)
    return flow is not None and flow.repetition is Repetition.ONE_REGION


def entry_arguments(op: Operation) -> tuple[Value, ...]:
    """Of all its regions."""
    arguments: tuple[Value, ...] = ()
    for region in op.regions:
        arguments += region.blocks[0].arguments if region.blocks else ()
    return arguments
