"""How control passes through an op."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ir_opt.ir.attributes import SymbolRefAttr
from ir_opt.ir.interfaces.selectors import Selector
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque
from ir_opt.ir.values import Value


class Branch(NamedTuple):
    """A terminator that jumps to a block."""

    arguments: Iterable[Selector]
    """For each successor, the operands that become its arguments."""


class Asserts:
    """An op that ends the program if its condition is false, and otherwise does nothing."""


class Repetition(Enum):
    ONE_REGION = auto()
    """Exactly one region runs, once. An empty region does nothing."""
    LOOP = auto()
    """The regions run any number of times, one run after another."""
    PARALLEL = auto()
    """The runs may overlap, and all end before the op does."""


class RegionFlow(NamedTuple):
    """How control and values pass through an op's regions."""

    repetition: Repetition
    edges: Callable[[Operation], Iterable[tuple[Operation, Sequence[Value], Sequence[Value]]]] | None = None
    """Each op that passes values on, the values, and the arguments or results that receive them.
    Without it, anything that enters or leaves a region may reach any argument or result."""


class Call(NamedTuple):
    arguments: Selector = "all"
    is_indirect: bool = False

    @staticmethod
    def callee(op: Operation) -> tuple[str, ...]:
        """The path of the first symbol that the op mentions, if any."""
        if isinstance(spelling := op.prototype.spelling, Opaque):
            return spelling.symbol
        attributes = op.prototype.attributes
        candidates = [attributes.get("callee"), *attributes.values()]
        return next((a.path for a in candidates if isinstance(a, SymbolRefAttr)), ())
