"""Tells at which of its steps a producer wrote the element that a reader reads."""

from __future__ import annotations

from ir_opt.analysis.access.footprints import Footprint, Pattern
from ir_opt.analysis.access.maps import Linear, is_direct, linear_form
from ir_opt.ir.affine import AffineMapAttr


def loops_in_terms_of(write: Footprint, read: Footprint) -> list[Linear] | None:
    """For each of the producer's loops, how many turns it had made, in terms of the reader's loops."""
    if write.map and read.map and is_direct(write.map) and read.value is write.value:
        return _by_subscripts(write.map, read.map)
    if not (write.pattern and write.pattern.is_placed and read.pattern and read.pattern.is_placed):
        return None
    return _by_equal_steps(write.pattern, read.pattern) or _by_digits(write.pattern, read.pattern)


def _by_subscripts(written: AffineMapAttr, wanted: AffineMapAttr) -> list[Linear] | None:
    loops = [Linear(0, {}) for _ in range(written.dimension_count)]
    for mine, theirs in zip(written.results, wanted.results, strict=True):
        if (linear := linear_form(theirs)) is None:
            return None
        if mine.dimension is not None:
            loops[mine.dimension] = linear
    return loops


def _by_equal_steps(write: Pattern, read: Pattern) -> list[Linear] | None:
    """Each loop has one in the reader that makes the same steps. This needs no static size."""
    by_steps = {(term.stride, term.size): number for number, term in enumerate(read.terms) if term.moves}
    moving = [(term.stride, term.size) for term in write.terms if term.size != 1]
    is_all = sum(term.moves for term in read.terms) == len(moving)
    if read.offset != 0 or not is_all or by_steps.keys() != set(moving):
        return None
    return [Linear(0, {by_steps[term.stride, term.size]: 1} if term.size != 1 else {}) for term in write.terms]


def _by_digits(write: Pattern, read: Pattern) -> list[Linear] | None:
    """The producer's counters are the digits of the element's number. Each of the reader's must stay within one."""
    loops = [Linear(0, {}) for _ in write.terms]
    digits = {n: (term.stride, term.size) for n, term in enumerate(write.terms) if term.size != 1}
    steps = {n: (term.stride, term.size) for n, term in enumerate(read.terms) if term.moves}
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
        loops[loop] = Linear(start, factors)
    return None if steps else loops
