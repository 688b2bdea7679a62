"""The vector dialect."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.dialects.support.meanings import (
    REFERS,
)
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque


def _stores(value: int, base: int) -> Effects:
    """A vector can hold addresses only if its elements have a dialect's type, which is written with a `!`."""

    def addresses(op: Operation) -> Sequence[int]:
        spelling = op.prototype.spelling
        types = [spelling.text] if isinstance(spelling, Opaque) else map(str, op.prototype.operand_types)
        return [value] if any("!" in type for type in types) else []

    return Effects(writes=[base], keeps=addresses)


meaning = Dialect("vector").meaning

# fmt: off
meaning("load maskedload expandload gather transfer_read", Effects(reads=[0]))
meaning("store transfer_write", _stores(value=0, base=1))
meaning("maskedstore compressstore scatter", _stores(value=-1, base=0))
meaning("type_cast", Effects(views=[0]))
meaning("mask", REFERS)
meaning("yield", PURE, traits=Trait.TERMINATOR)
meaning("bitcast broadcast constant_mask contract create_mask deinterleave extract extract_strided_slice "
        "extractelement fma from_elements insert insert_strided_slice insertelement interleave multi_reduction "
        "outerproduct print reduction scalable.extract scalable.insert scan shape_cast shuffle splat step "
        "to_elements transpose vscale", PURE)
# fmt: on
