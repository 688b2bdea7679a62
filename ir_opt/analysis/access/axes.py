"""Along which dimension of its root a view's dimension runs: what it takes to cut both at the same places.

Model: a dimension has an *axis* if each range of it is one range of a dimension of the root, and no other dimension
of the view leads out of that range. So it is the outermost part of a dimension that is split, or of those merged.
Invariant: sizes off the axis play no part, and so may be dynamic.
Not tried: steps other than 1, subviews that drop dimensions, and casts.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ir_opt.ir.interfaces.structure import Permutes, Regroups, Slices
from ir_opt.ir.layouts import product, static_shape
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import Dimension
from ir_opt.ir.values import Value

Ratio = int | Fraction


class Axis(NamedTuple):
    """Subscript `i` of the view is where `offset + scale * i` starts in `dimension`."""

    dimension: int
    offset: int = 0
    scale: Ratio = 1
    grain: int = 1
    """Only at its multiples does a cut of the view fall between two subscripts of each view on the way."""


def axis_of(view: Value, dimension: int, root: Value) -> Axis | None:
    size = static_shape(view)[dimension]
    axis = Axis(dimension)
    while view is not root:
        op = view.defining_op
        step = axis_in_source(op, axis.dimension) if op else None
        if op is None or step is None or (offset := step.offset + step.scale * axis.offset) % 1:
            return None
        scale = step.scale * axis.scale
        grain = math.lcm(axis.grain, scale.denominator)
        axis, view = Axis(step.dimension, int(offset), scale if scale % 1 else int(scale), grain), op.operands[0]
    is_static = size is not None and static_shape(root)[axis.dimension] is not None
    return axis if is_static and size and size % axis.grain == 0 else None


def axis_in_source(view: Operation, dimension: int) -> Axis | None:
    shape, source = static_shape(view.results[0]), static_shape(view.operands[0])
    if (slices := view.interface(Slices)) and (box := slices.slice(view)) and len(shape) == len(source):
        offset = box.offsets[dimension]
        return Axis(dimension, offset) if isinstance(offset, int) and box.steps[dimension] == 1 else None
    if (permutes := view.interface(Permutes)) and (order := permutes.order(view)):
        return Axis(order[dimension])
    if not (regroups := view.interface(Regroups)) or not (groups := regroups.groups(view)):
        return None
    if not regroups.splits:
        outermost, inner = _outermost(groups[dimension], source)
        return Axis(outermost, 0, Fraction(1, inner) if inner > 1 else 1) if inner else None
    number = next(number for number, group in enumerate(groups) if dimension in group)
    outermost, inner = _outermost(groups[number], shape)
    return Axis(number, 0, inner) if inner and outermost == dimension else None


def _outermost(group: Sequence[int], shape: Sequence[Dimension]) -> tuple[int, int | None]:
    """The first dimension that is larger than 1, and how many elements each of its steps holds if all are static."""
    first = next((dimension for dimension in group if shape[dimension] != 1), group[0])
    return first, product(shape[first + 1 : group[-1] + 1]) if shape[first] else None
