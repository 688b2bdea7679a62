"""Tells at which of its steps a producer wrote the element that a reader reads."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.analysis.access.footprints import Footprint, Pattern
from ir_opt.ir.affine import AffineMapAttr, linear_expression

Linear = tuple[int, dict[int, int]]
"""A constant, and the coefficient of each of the reader's loops."""


def loops_in_terms_of(write: Footprint, read: Footprint) -> list[Linear] | None:
    """For each of the producer's loops, how many turns it had made."""
    written, wanted = (each.structure.maps[each.number] if each.structure else None for each in (write, read))
    is_direct = written and all(each.dimension is not None or each.constant == 0 for each in written.results)
    if written and wanted and is_direct and read.value is write.value:
        return _by_subscripts(written, wanted)
    if not (write.pattern and write.pattern.is_placed and read.pattern and read.pattern.is_placed):
        return None
    return _by_twins(write.pattern, read.pattern) or _by_digits(write.pattern, read.pattern)


def _by_subscripts(written: AffineMapAttr, wanted: AffineMapAttr) -> list[Linear] | None:
    loops: list[Linear] = [(0, {}) for _ in range(written.dimension_count)]
    for mine, theirs in zip(written.results, wanted.results, strict=True):
        if (linear := theirs.linear) is None:
            return None
        if mine.dimension is not None:
            loops[mine.dimension] = linear[0], {int(name[1:]): factor for name, factor in linear[1].items()}
    return loops


def _by_twins(write: Pattern, read: Pattern) -> list[Linear] | None:
    """Each loop has one in the reader that makes the same steps. This needs no static size."""
    twins = {term[1:]: number for number, term in enumerate(read.terms) if term.stride != 0 and term.size != 1}
    moving = [term[1:] for term in write.terms if term.size != 1]
    is_all = sum(term.stride != 0 and term.size != 1 for term in read.terms) == len(moving)
    if read.offset != 0 or not is_all or twins.keys() != set(moving):
        return None
    return [(0, {twins[term[1:]]: 1} if term.size != 1 else {}) for term in write.terms]


def _by_digits(write: Pattern, read: Pattern) -> list[Linear] | None:
    """The producer's counters are the digits of the element's number. Each of the reader's must stay within one."""
    loops: list[Linear] = [(0, {}) for _ in write.terms]
    digits = {n: (term.stride, term.size) for n, term in enumerate(write.terms) if term.size != 1}
    steps = {n: (term.stride, term.size) for n, term in enumerate(read.terms) if term.stride != 0 and term.size != 1}
    offset = read.offset
    for loop, (unit, base) in digits.items():
        if not (isinstance(unit, int) and isinstance(base, int) and isinstance(offset, int)):
            return None
        start, factors = offset // unit % base, {}
        highest = start
        for other, (stride, size) in list(steps.items()):
            if isinstance(stride, int) and isinstance(size, int) and unit <= stride < unit * base and not stride % unit:
                factors[other], highest = stride // unit, highest + (size - 1) * (stride // unit)
                del steps[other]
        if highest >= base:
            return None
        loops[loop] = start, factors
    return None if steps else loops


def composed(map: AffineMapAttr, loops: Sequence[Linear], loop_count: int) -> AffineMapAttr | None:
    results = []
    for expression in map.results:
        if (linear := expression.linear) is None:
            return None
        constant, factors = linear[0], dict[int, int]()
        for name, factor in linear[1].items():
            start, inner = loops[int(name[1:])]
            constant += factor * start
            factors |= {loop: factors.get(loop, 0) + factor * each for loop, each in inner.items()}
        results.append(linear_expression(constant, {loop: factor for loop, factor in factors.items() if factor}))
    return AffineMapAttr(loop_count, 0, results)
