"""What the dialects without formats share. Their ops come opaque or generic, and each row must fit both."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ir_opt.ir.definitions import OpDefinition, Trait
from ir_opt.ir.interfaces import Asynchronous, Effects
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.interfaces.structure import LinearIndex, LoopIndex, Measures, Retypes, Sized, Slices, Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Opaque

READS = Effects(reads="all")
ACCESSES = Effects(reads="all", writes="all")
REFERS = Effects(reads="all", writes="all", aliases="all")
"""The result is a descriptor or handle, through which the operands' memory is used."""
KEEPS = Effects(reads="all", writes="all", aliases="all", keeps="all")
"""The op may go on using its operands, until a point that the IR does not show."""
BARRIER = Effects(reads="all", writes="all", barrier=True)
KEEPING_BARRIER = Effects(reads="all", writes="all", aliases="all", keeps="all", barrier=True)
UNKNOWN_CONCURRENCY = Effects(reads="all", writes="all", keeps="all", barrier=True), Asynchronous()
"""For the ops that a newer MLIR adds to a dialect for concurrency: each may start work, and may be a barrier."""

FUNCTION = Trait.FUNCTION | Trait.ISOLATED | Trait.STACK_SCOPE
STACKLESS_FUNCTION = Trait.FUNCTION | Trait.ISOLATED
"""MLIR allows no stack allocation directly inside it."""
MODULE = Trait.SYMBOL_TABLE | Trait.ISOLATED
RETURN = Trait.TERMINATOR | Trait.RETURN

# The keywords of the custom forms, then the attributes, of which the generic form also shows those that are off.
_ATOMIC_OR_VOLATILE = (
    r"\b(atomic|volatile|Volatile|MakePointer(Available|Visible))\b"
    r"|\b(ordering|isVolatile|volatile_)\b(?!\"?\s*=\s*(0|false)\b)"
)


def forget_guesses(definition: OpDefinition) -> None:
    """For an op that a user describes: `UNKNOWN_CONCURRENCY` only stood in for that knowledge."""
    for guess in UNKNOWN_CONCURRENCY:
        if definition.get(type(guess)) is guess:
            del definition.interfaces[type(guess)]


def forget_structure(definition: OpDefinition) -> None:
    """For an op whose effects a user describes: passes would still rewrite it by what it was known to do."""
    for interface in Counts, LinearIndex, LoopIndex, Measures, Retypes, Sized, Slices, Structured, Subscripts:
        definition.interfaces.pop(interface, None)


def _header(op: Operation) -> str:
    """The text of the op that was not parsed."""
    spelling = op.prototype.spelling
    if isinstance(spelling, Opaque):
        return spelling.text
    return str(spelling.foreign_properties or "") if isinstance(spelling, Generic) else ""


def mentions(op: Operation, word: str) -> bool:
    """It has a keyword or attribute of this name. Text that only looks like one counts too."""
    return word in op.prototype.attributes or re.search(rf"\b{word}\b", _header(op)) is not None


def is_atomic_or_volatile(op: Operation) -> bool:
    """Such an access is a barrier: it may be how another thread says that it is done with a buffer."""
    attributes = (f"{name} = {value}" for name, value in op.prototype.attributes.items())
    return re.search(_ATOMIC_OR_VOLATILE, " ".join((_header(op), *attributes))) is not None


def stores_elements(value: int, base: int) -> Effects:
    """A vector or tensor can hold addresses only if its elements have a dialect's type, which is written with a `!`."""

    def addresses(op: Operation) -> Sequence[int]:
        types = [_header(op)] if op.is_opaque else map(str, op.prototype.operand_types)
        return [value] if any("!" in type for type in types) else []

    return Effects(writes=[base], keeps=addresses)


def stored_by_atomic_update(terminator: Operation) -> Sequence[int]:
    """What the body of an atomic update yields is written to memory."""
    is_stored = terminator.parent is not None and terminator.parent.name.endswith(".atomic.update")
    return range(len(terminator.operands)) if is_stored else ()
