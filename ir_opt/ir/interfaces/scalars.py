"""What the ops that conditions and subscripts are made of mean, when their operands are not known."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class Outcomes(NamedTuple):
    """The result of a comparison, for each way that its first operand can stand to its second."""

    if_less: bool
    if_equal: bool
    if_greater: bool
    is_signed: bool = True

    @property
    def is_equality(self) -> bool:
        return self.if_less == self.if_greater


class Compares(NamedTuple):
    """An op that compares two integers."""

    outcomes: Callable[[Operation], Outcomes]


class Stateless:
    """An op that, where it gives results or accesses memory, depends on its operands alone and does no more."""


class Selects:
    """An op whose result is operand 1 if operand 0 is true, and else operand 2."""


class TakesAddress:
    """An op whose result is the address of its operand's memory, the same for each view that `keeps_address`."""


class Separates:
    """An op that promises that its operands lie in different allocations. Different bytes of one are not enough."""


class SameAllocation(NamedTuple):
    """A view through which its buffer can be freed."""

    keeps_address: bool = True


class Element(NamedTuple):
    """The element, or for a vector the first of those, that an op loads or stores."""

    buffer: Value
    indices: Sequence[Value]
    map: AffineMapAttr | None = None
    """From the indices to the subscripts. None for the identity."""
    stored: Value | None = None
    lanes: Sequence[int] = ()
    """For a vector, how many elements it has along each of the buffer's last dimensions. All are in bounds."""
    takes_any_layout: bool = True
    """The buffer may be replaced by a strided view."""


class Subscripts(NamedTuple):
    """A plain load or store."""

    element: Callable[[Operation], Element | None]


class Counter(NamedTuple):
    """It runs from `lower` up to, and not including, `upper`. None is a bound that is no one value."""

    value: Value
    lower: Value | int | None
    upper: Value | int | None
    step: Value | int


class Counts(NamedTuple):
    """A loop that runs its body once for each combination of its counters' values, the last one changing fastest."""

    counters: Callable[[Operation], Sequence[Counter] | None]
    is_affine: bool = False
    """Its counters may be the dimensions of an affine map."""
