"""Arithmetic on the indexing maps of structured ops, whose dimensions are the op's loops.

Model: a subscript is a constant plus a multiple of each loop's counter.
Invariant: each result is exact, or None.
Not tried: division, remainders, and symbols.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.ir.affine import AffineExpr, AffineMapAttr, linear_expression


class Linear(NamedTuple):
    constant: int
    factors: dict[int, int]
    """By the number of the loop."""


def linear_form(subscript: AffineExpr) -> Linear | None:
    if (linear := subscript.linear) is None:
        return None
    constant, factors = linear
    if any(name[0] != "d" for name in factors):
        return None
    return Linear(constant, {int(name[1:]): factor for name, factor in factors.items()})


def is_direct(map: AffineMapAttr) -> bool:
    """Each subscript is one loop's counter, or 0."""
    return all(subscript.dimension is not None or subscript.constant == 0 for subscript in map.results)


def hides_a_counter(map: AffineMapAttr) -> bool:
    """A subscript such as `d0 + d1 - d1`. It bounds no loop, but does once it is simplified."""
    forms = (linear_form(subscript) for subscript in map.results if subscript.dimension is None)
    return any(form and not form.constant and [n for n in form.factors.values() if n] == [1] for form in forms)


def composed(map: AffineMapAttr, loops: Sequence[Linear], loop_count: int) -> AffineMapAttr | None:
    """The map over `loop_count` other loops, given each of its own in terms of those."""
    results = []
    for subscript in map.results:
        if (linear := linear_form(subscript)) is None:
            return None
        constant, factors = linear.constant, dict[int, int]()
        for loop, factor in linear.factors.items():
            constant += factor * loops[loop].constant
            for other, inner_factor in loops[loop].factors.items():
                factors[other] = factors.get(other, 0) + factor * inner_factor
        results.append(linear_expression(constant, {loop: factor for loop, factor in factors.items() if factor}))
    return AffineMapAttr(loop_count, 0, results)
