"""What footprints add up to: whether they overwrite a buffer, keep apart, or go in step.

Model: a footprint is *dense* if its strides, from the smallest up, count through the root like the digits of a
number. One that is not may still be a *box*: a range of subscripts in each dimension.
Invariant: each yes is a proof, from arithmetic on the footprints alone, so it holds for loop nests as for linalg.
Not tried: parts that are not boxes of static size.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from ir_opt.analysis.access.footprints import Footprint, Loop, Pattern, Term
from ir_opt.analysis.access.polynomials import Size
from ir_opt.ir.revision import until_changed
from ir_opt.ir.types import MemRefType

Box = tuple[range, ...]
"""The subscripts in each dimension of the root."""


def _moving(pattern: Pattern) -> list[Term]:
    return [term for term in pattern.terms if term.moves]


def dense_order(pattern: Pattern | None) -> tuple[Loop, ...] | None:
    """If it reaches each element of the root, the loops that do so, from the smallest stride up."""
    if pattern is None or pattern.offset != 0:
        return None
    moving = _moving(pattern)
    by_stride, order = {term.stride: term for term in moving}, []
    reached: Size = 1
    while term := by_stride.pop(reached, None):
        order.append(term.loop)
        reached *= term.size
    return tuple(order) if len(order) == len(moving) and reached == pattern.element_count else None


def _runs(pattern: Pattern) -> bool:
    """If a loop that does not move the element is empty, nothing is touched."""
    still = (term.size for term in pattern.terms if term.stride == 0)
    return pattern.is_certain and all(isinstance(size, int) and size > 0 for size in still)


def covers(footprint: Footprint) -> bool:
    pattern = footprint.pattern
    return pattern is not None and _runs(pattern) and dense_order(pattern) is not None


def touches_each_once(footprint: Footprint) -> bool:
    """It reaches every element, and no two steps reach the same."""
    pattern = footprint.pattern
    return pattern is not None and covers(footprint) and all(t.stride != 0 or t.size == 1 for t in pattern.terms)


def overwrites(footprints: Sequence[Footprint]) -> bool:
    """Those of one op set every element, and read none before it is set."""
    reads = [footprint for footprint in footprints if footprint.reads]
    writes = (footprint for footprint in footprints if footprint.writes and not footprint.reads)
    return any(covers(write) and all(_reads_back(read, write) for read in reads) for write in writes)


def _reads_back(read: Footprint, write: Footprint) -> bool:
    """It reads only the tile that was written earlier in the same iteration."""
    mine, theirs = read.pattern, write.pattern
    if mine is None or theirs is None or read.turn < write.turn or read.user is write.user:
        return False
    shared = {term.loop for term in mine.terms if term.loop[0]} & {term.loop for term in theirs.terms}

    def tile(pattern: Pattern) -> Counter[tuple[Loop | None, Size, Size]]:
        """Which loop makes a step matters only if it is around both."""
        return Counter((loop if loop in shared else None, stride, size) for loop, stride, size in _moving(pattern))

    return mine.is_placed and theirs.is_placed and mine.offset == theirs.offset and tile(mine) == tile(theirs)


def go_in_step(reads: Sequence[Footprint], writes: Sequence[Footprint]) -> bool:
    """Whether one op could use one buffer for two: each element of the first is read only by the step that then
    overwrites the same element of the second."""
    if len(writes) != 1 or not touches_each_once(write := writes[0]) or write.reads or not write.pattern:
        return False
    order = dense_order(write.pattern)
    return write.pattern.is_placed and all(
        not read.writes
        and read.pattern is not None
        and read.pattern.is_placed
        and read.user.block is write.user.block
        and read.turn < write.turn
        and dense_order(read.pattern) == order
        and (read.structure is not None or read.pattern.terms == write.pattern.terms)
        for read in reads
    )


@until_changed
def box_of(footprint: Footprint) -> Box | None:
    """If it touches exactly the elements of a box."""
    pattern, type = footprint.pattern, footprint.window.root.type
    if pattern is None or not pattern.is_placed or not isinstance(type, MemRefType) or not type.element_count:
        return None
    offset, moving = pattern.offset, _moving(pattern)
    sizes = {term.stride: term.size for term in moving}
    if not isinstance(offset, int) or not 0 <= offset < type.element_count or len(sizes) < len(moving):
        return None
    box, stride = [], 1
    for extent in (size or 1 for size in reversed(type.shape or ())):
        start, size = offset // stride % extent, sizes.pop(stride, 1) if extent > 1 else 1
        if not isinstance(size, int) or start + size > extent:
            return None
        box.append(range(start, start + size))
        stride *= extent
    return None if sizes else tuple(reversed(box))


def _are_apart(a: Box, b: Box) -> bool:
    return any(x.stop <= y.start or y.stop <= x.start for x, y in zip(a, b, strict=True))


def are_disjoint(a: Footprint, b: Footprint) -> bool:
    """Of one root."""
    first, second = box_of(a), box_of(b)
    return first is not None and second is not None and _are_apart(first, second)


def parts_needed(writes: Iterable[Sequence[Footprint]]) -> int | None:
    """How many of some ops, taken in order, overwrite the root together, as the parts of a concatenation do."""
    boxes: list[Box] = []
    elements = 0
    for count, footprints in enumerate(writes, 1):
        for footprint in footprints:
            pattern = footprint.pattern
            if footprint.reads or pattern is None or not _runs(pattern) or (box := box_of(footprint)) is None:
                return None
            boxes.append(box)
            elements += math.prod(map(len, box))
            if elements == pattern.element_count:
                is_last = footprint is footprints[-1]
                return count if is_last and all(_are_apart(a, b) for a, b in combinations(boxes, 2)) else None
    return None
