"""What the dialects without formats share. Their ops come opaque or generic, and each row must fit both."""

from __future__ import annotations

import re

from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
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

FUNCTION = Trait.FUNCTION | Trait.ISOLATED | Trait.STACK_SCOPE
MODULE = Trait.SYMBOL_TABLE | Trait.ISOLATED
RETURN = Trait.TERMINATOR | Trait.RETURN


def mentions(op: Operation, word: str) -> bool:
    """It has a keyword or attribute of this name. Text that only looks like one counts too."""
    spelling = op.prototype.spelling
    if isinstance(spelling, Opaque):
        text = spelling.text
    else:
        text = str(spelling.foreign_properties or "") if isinstance(spelling, Generic) else ""
    return word in op.prototype.attributes or re.search(rf"\b{word}\b", text) is not None
