"""The meaning of an op that has a format, but whose text does not fit it."""

from __future__ import annotations

from ir_opt.ir.definitions import OpDefinition
from ir_opt.ir.interfaces import Asynchronous, Call, Effects


def without_format(definition: OpDefinition) -> OpDefinition:
    """A misfit's operands cannot be told apart, so it may do the worst that its op does to any of them."""
    twin = OpDefinition(definition.name)
    twin.traits = definition.traits
    effects = definition.get(Effects)
    if (effects and effects.keeps) or definition.get(Asynchronous):
        twin.attach(Effects(reads="all", writes="all", keeps="all", aliases="all"))
    elif definition.get(Call):
        twin.attach(Call())
    return twin
