"""What a value is, on all paths at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ir_opt.analysis.symbolic.conditions import FALSE, Condition, now
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

_MOST_SOURCES = 12


class Origin(Enum):
    HEAP = auto()
    STACK = auto()
    GLOBAL = auto()
    ARGUMENT = auto()
    UNKNOWN = auto()
    """It may be any other buffer, under another name."""

    @property
    def is_new(self) -> bool:
        return self in (Origin.HEAP, Origin.STACK)


@dataclass(eq=False, slots=True)
class Buffer:
    """One run of an allocation, or a buffer that comes from elsewhere."""

    value: Value
    """Its first name in the function that is analysed."""
    origin: Origin
    number: int
    """Buffers are numbered as they are met."""
    exists: Condition
    is_freed: Condition = FALSE
    frees: list[tuple[Operation, Condition]] = field(default_factory=list)
    elements: dict[int, Symbol] | None = None
    """For a short list of flags, addresses or memrefs, while each access to it can be followed."""
    context: object = None
    """The run of a loop's body, or of a call, that made it."""
    birth: int = field(default_factory=now)


@dataclass(eq=False, frozen=True, slots=True)
class Unknown:
    """An integer that is equal to itself."""

    sources: frozenset[Hashable] | None
    """As for an `Atom`."""
    birth: int = field(default_factory=now)


class Truth(NamedTuple):
    condition: Condition


class Pointer(NamedTuple):
    """A memref."""

    buffers: Mapping[Buffer, Condition]
    """Where each is the one. At most one condition holds."""
    keeps_address: bool = True
    is_whole: bool = True
    """It has the elements of its buffer at the same subscripts."""


class Address(NamedTuple):
    """That of a memref or, unless its pointer `keeps_address`, something computed from that."""

    pointer: Pointer


Symbol = int | Unknown | Truth | Pointer | Address
Bindings = dict[Value, Symbol]


class Arrival(NamedTuple):
    """One way to a point where paths meet."""

    reach: Condition
    bindings: Bindings


class Exit(NamedTuple):
    """One way out of a region, with the operands of its terminator as they were then."""

    reach: Condition
    op: Operation
    operands: Bindings


def birth_of(symbols: Iterable[Symbol]) -> int:
    """That of what is computed from these integers alone."""
    return max((symbol.birth for symbol in symbols if isinstance(symbol, Unknown)), default=0)


def sources_of(symbols: Iterable[Symbol]) -> frozenset[Hashable] | None:
    found: frozenset[Hashable] = frozenset()
    for symbol in symbols:
        if isinstance(symbol, Unknown):
            if symbol.sources is None or len(found | symbol.sources) > _MOST_SOURCES:
                return None
            found |= symbol.sources
    return found


def unrelated_sources_of(symbols: Sequence[Symbol]) -> frozenset[Hashable] | None:
    """None also if two have a source in common, as `n` and `n + 1` do: then not every order of them is possible."""
    found = sources_of(symbols)
    count = sum(len(symbol.sources or ()) for symbol in symbols if isinstance(symbol, Unknown))
    return found if found and len(found) == count else None
