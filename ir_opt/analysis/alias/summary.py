"""What a function does with buffers, as far as a caller can tell."""

from __future__ import annotations

from typing import NamedTuple


class Returned(NamedTuple):
    """What one result may be."""

    arguments: frozenset[int] = frozenset()
    is_fresh: bool = True
    from_outside: bool = False
    is_kept: bool = False
    is_derived: bool = False
    """From a buffer, so that even an integer may be an address."""


class Summary(NamedTuple):
    """The sets hold the numbers of arguments. The default claims nothing, which is where a recursion starts."""

    keeps: frozenset[int] = frozenset()
    frees: frozenset[int] = frozenset()
    writes: frozenset[int] = frozenset()
    compares: frozenset[int] = frozenset()
    """It may compare the addresses of these."""
    separates: frozenset[int] = frozenset()
    """It may promise that these are allocations of their own."""
    shares: frozenset[int] = frozenset()
    """A buffer that it makes from these may share their memory."""
    results: tuple[Returned, ...] = ()
    holds_by_unknown: bool = False
    reaches_outside: bool = False
    has_barrier: bool = False
    switches_device: bool = False
    may_switch_device: bool = False
