"""The loops, indexing maps and slices of ops. `analysis/access/` derives from these which elements an op touches."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value


class Structure(NamedTuple):
    """A nest of loops, outermost first, as large as the operands. Each step works on one element of each operand."""

    maps: Sequence[AffineMapAttr | None]
    """For each operand, from the loops to its subscripts. None for one that is no memref."""
    outputs: Sequence[int]
    """The operands that each step writes."""
    accumulated: Collection[int] = ()
    """The outputs whose old element a step reads."""
    reductions: Collection[int] = ()
    """The loops that are not parallel."""
    stores: Value | None = None
    """What a step writes to the one output, if it does nothing else. For a memref operand that is its element,
    unconverted; otherwise the value itself, which is from outside the op or a constant in its body."""
    is_generic: bool = False
    """Its maps are attributes, and its body is its region."""
    has_generic_form: bool = False
    """A generic op with these maps, and with the body that its generic print shows, does all that it does."""
    takes_any_layout: bool = True
    """An operand may be replaced by a strided view."""
    is_on_device: bool = False
    """A device's runtime does the work, on memory that other ops may not reach, though no type says so."""
    counts_by_itself: bool = False
    """Its name says that a step depends on its counters, so no body can be told where a part of the nest starts."""


class Structured(NamedTuple):
    """An op that, where this gives a structure, does all its work before it returns."""

    structure: Callable[[Operation], Structure | None]


class LoopIndex(NamedTuple):
    """An op in the body of a structured op, whose result is the counter of one of its loops."""

    loop: Callable[[Operation], int]


class Slice(NamedTuple):
    """Each list but the last has an entry for each dimension of the source."""

    offsets: Sequence[int | Value]
    sizes: Sequence[int | Value]
    steps: Sequence[int | Value]
    kept: Sequence[int]
    """The dimensions that the result has. The others have size 1."""


class Slices(NamedTuple):
    """A view of a box in operand 0."""

    slice: Callable[[Operation], Slice | None]


class Regroups(NamedTuple):
    """A view that merges runs of operand 0's dimensions, or splits each of them into a run."""

    groups: Callable[[Operation], Sequence[Sequence[int]] | None]
    """For each dimension of the side with fewer, those of the other."""
    splits: bool


class Permutes(NamedTuple):
    """A view with the dimensions of operand 0 in another order."""

    order: Callable[[Operation], Sequence[int] | None]
    """For each of its dimensions, that of the source."""


class Retypes(NamedTuple):
    """A view that still works if operand 0 gets another layout."""

    result_type: Callable[[Operation, MemRefType], MemRefType | None]
    """Given that operand's new type, which has the same shape. None if the view cannot be made of it."""
    promised_type: Callable[[Operation, MemRefType], MemRefType | None]
    """The same, for a caller that knows that what the view merges is contiguous, though dynamic strides hide it."""


class Sized(NamedTuple):
    """An op whose operands tell the dynamic sizes of its first result."""

    size: Callable[[Operation, int], int | Value | tuple[Value, int] | None]
    """Of one dimension: a number, an index value, or the dimension of another buffer that it equals."""


class Measures:
    """An op whose result is the size of operand 0 in the dimension that operand 1 gives."""


class LinearIndex(NamedTuple):
    """An op whose integer result may be a linear function of its operands."""

    terms: Callable[[Operation], tuple[int, Sequence[tuple[Value, int]]] | None]
    """A constant, and the coefficient of each operand."""
