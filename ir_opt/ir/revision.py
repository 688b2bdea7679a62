"""Tells whether any IR has changed, so that no analysis outlives what it describes."""

from itertools import count

_numbers = count()
current = next(_numbers)
"""Takes a number that it never had before whenever an op is placed, removed or given other operands or attributes."""


def advance() -> None:
    global current
    current = next(_numbers)
