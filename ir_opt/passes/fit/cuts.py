"""Along which loops one structured op can be cut into slices, and what a slice then touches of each operand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from ir_opt.analysis.access.axes import Axis, axis_of
from ir_opt.analysis.access.maps import Linear, linear_form
from ir_opt.analysis.access.polynomials import Size
from ir_opt.analysis.access.windows import root_of
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.interfaces.structure import Structure
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.fit.bodies import can_shift_counters
from ir_opt.rewrite.views import can_be_sliced


class Cut(NamedTuple):
    """Turns `a` up to `b` of a loop touch subscripts `step * a` up to `step * b + overhang` of an operand."""

    dimension: int
    step: int
    overhang: int
    axis: Axis | None = None
    """Where that is in the operand's root, if it is one range there."""


class Cutting(NamedTuple):
    loops: Mapping[int, int] = {}
    """The size of each loop that can be cut, if the steps touch no element of one another."""
    cuts: Mapping[int, Mapping[int, Cut]] = {}
    """By operand, and then by loop."""


def cutting_of(op: Operation, structure: Structure, sizes: Sequence[Size | None]) -> Cutting:
    """Given the size of each loop."""
    if 0 in sizes or not can_shift_counters(op, structure):
        return Cutting()
    loops = {loop: size for loop, size in enumerate(sizes) if isinstance(size, int)}
    cuts, static_sizes = {}, tuple(loops.get(loop) for loop in range(len(sizes)))
    for number, map in enumerate(structure.maps):
        if map:
            cuts[number], refused = _cuts_of(map, static_sizes, number in structure.outputs)
            if not can_be_sliced(op.operands[number]):
                refused = {*refused, *cuts[number]}
            loops = {loop: size for loop, size in loops.items() if loop not in refused}
    for number, found in cuts.items():
        cuts[number] = {loop: _with_axis(cut, op.operands[number]) for loop, cut in found.items() if loop in loops}
    return Cutting(loops, cuts)


@lru_cache(maxsize=1024)
def _cuts_of(map: AffineMapAttr, sizes: Sequence[int | None], is_output: bool) -> tuple[Mapping[int, Cut], Set[int]]:
    """For one operand: how loops cut it, and which loops it does not let be cut."""
    cuts, refused, mentioned = dict[int, Cut](), set[int](), set[int]()
    for dimension, subscript in enumerate(map.results):
        linear = linear_form(subscript)
        if linear is None or not _only_rises(linear) or (is_output and linear.factors and subscript.dimension is None):
            return {}, set(range(len(sizes)))
        loops = set(linear.factors)
        cut = _longest_cut(dimension, linear, sizes)
        cuts |= cut
        refused |= (loops - cut.keys()) | (loops & mentioned)
        mentioned |= loops
    if is_output:  # A cut of any but the outermost reduction would change the order of the sum.
        reductions = [loop for loop, size in enumerate(sizes) if loop not in mentioned and size != 1]
        refused.update(reductions[1:])
    return cuts, refused


def _only_rises(subscript: Linear) -> bool:
    return subscript.constant >= 0 and all(step > 0 for step in subscript.factors.values())


def _longest_cut(dimension: int, subscript: Linear, sizes: Sequence[int | None]) -> dict[int, Cut]:
    """Of the loops that make a window slide, only the one that goes furthest is cut, and only if all are static."""
    steps = subscript.factors
    ways = {loop: step * (size - 1) for loop, step in steps.items() if isinstance(size := sizes[loop], int)}
    if not ways or len(ways) < len(steps):
        return {}
    loop = max(ways, key=ways.__getitem__)
    window = subscript.constant + sum(ways.values()) - ways[loop] + 1
    return {loop: Cut(dimension, steps[loop], window - steps[loop])}


def _with_axis(cut: Cut, operand: Value) -> Cut:
    axis = axis_of(operand, cut.dimension, root_of(operand))
    is_usable = axis is not None and (axis.grain == 1 or (cut.step, cut.overhang) == (1, 0))
    return Cut(cut.dimension, cut.step, cut.overhang, axis) if is_usable else cut
