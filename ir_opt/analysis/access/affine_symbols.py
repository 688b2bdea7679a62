"""Which index values no other may replace, since an affine map may take them as symbols.

Model: MLIR lets a map take any index as a symbol, but for the counter of an affine loop and what maps make of that.
Invariant: what replaces a value is defined above it, and so is such a counter only if the value is in an affine loop.
Not tried: whether the replacement really is a counter, and whether the map takes the value as a dimension.
"""

from __future__ import annotations

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.interfaces.structure import LinearIndex
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import INDEX
from ir_opt.ir.values import Value


def is_mapped_in_affine_loop(value: Value) -> bool:
    if value.type != INDEX or value.block is None or not any(map(_may_apply_a_map, value.users)):
        return False
    return any((counts := op.interface(Counts)) and counts.is_affine for op in value.block.owner.ancestors())


def _may_apply_a_map(op: Operation) -> bool:
    """Or hand a counter on to one, as an op that splits an index does. Plain arithmetic makes no counter."""
    if op.implements(Subscripts) or all(result.type != INDEX for result in op.results):
        return False
    has_map = op.is_opaque or any(isinstance(each, AffineMapAttr) for each in op.prototype.attributes.values())
    return has_map or not op.implements(LinearIndex)
