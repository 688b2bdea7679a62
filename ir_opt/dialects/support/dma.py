"""DMA transfers of the memref and affine dialects, which a tag, not a token, ties to their wait."""

from __future__ import annotations

import re
from collections.abc import Hashable

from ir_opt.dialects.support.meanings import ACCESSES
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.interfaces import Asynchronous, Wait
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque
from ir_opt.ir.types import MemRefType


def _tag(op: Operation, number: int) -> Hashable:
    """Identifies the element that the op's `number`th subscripted memref names."""
    if isinstance(spelling := op.prototype.spelling, Opaque):
        for element in re.findall(r"%\d+\s*\[[^\]]*\]", spelling.text)[number : number + 1]:
            values = [op.operands[int(n)] for n in re.findall(r"%(\d+)", element)]
            return re.sub(r"%\d+|\s", "", element), *values
        return op
    memrefs = [(n, type) for n, type in enumerate(op.prototype.operand_types) if isinstance(type, MemRefType)]
    for start, type in memrefs[number : number + 1]:
        map = op.attributes.get("tag_map")
        count = map.dimension_count + map.symbol_count if isinstance(map, AffineMapAttr) else type.rank or 0
        return map, *op.operands[start : start + 1 + count]
    return op


DMA_START = ACCESSES, Asynchronous(queue=lambda op: _tag(op, 2))
DMA_WAIT = ACCESSES, Wait(queue=lambda op: _tag(op, 0), drains=False)
