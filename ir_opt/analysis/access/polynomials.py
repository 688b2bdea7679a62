"""Sizes and subscripts that are not known until run time.

Model: a polynomial over *symbols*: index values, and the sizes of buffers that no op tells.
Invariant: a polynomial that is constant is a plain `int`, so static programs pay nothing, and equal ones compare equal.
Not tried: overflow, and any relation between different symbols.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import reduce
from operator import mul

Monomial = frozenset[tuple[Hashable, int]]
"""Each symbol with its power."""

# What an estimate takes each symbol to be.
_TYPICAL_SIZE = 128


class Polynomial:
    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = terms

    def __add__(self, other: Size) -> Size:
        sum = Counter(self.terms)
        sum.update(_terms(other))
        return _simplified(sum)

    def __mul__(self, other: Size) -> Size:
        result: Counter[Monomial] = Counter()
        for mine, a in self.terms.items():
            for theirs, b in _terms(other).items():
                result[frozenset((Counter(dict(mine)) + Counter(dict(theirs))).items())] += a * b
        return _simplified(result)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Size) -> Size:
        return self + other * -1

    def __rsub__(self, other: Size) -> Size:
        return self * -1 + other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))


Size = int | Polynomial


def symbol(name: Hashable) -> Polynomial:
    return Polynomial({frozenset([(name, 1)]): 1})


def symbols_in(size: Size) -> set[Hashable]:
    return {name for monomial in _terms(size) for name, _ in monomial}


def product(sizes: list[Size] | tuple[Size, ...]) -> Size:
    return reduce(mul, sizes, 1)


def split_off(size: Size, name: Hashable) -> tuple[Size, Size]:
    """The factor of a symbol, and the rest. Its higher powers stay in the rest."""
    if isinstance(size, int):
        return 0, size
    factor = {monomial - {(name, 1)}: a for monomial, a in size.terms.items() if (name, 1) in monomial}
    return _simplified(factor), _simplified({m: a for m, a in size.terms.items() if (name, 1) not in m})


def is_never_positive(size: Size) -> bool:
    """Given that the symbols are sizes."""
    return all(factor <= 0 for factor in _terms(size).values())


def estimate(size: Size) -> int:
    if isinstance(size, int):
        return size
    return sum(a * _TYPICAL_SIZE ** sum(power for _, power in monomial) for monomial, a in _terms(size).items())


def _terms(size: Size) -> Mapping[Monomial, int]:
    return size.terms if isinstance(size, Polynomial) else {frozenset(): size}


def _simplified(terms: Mapping[Monomial, int]) -> Size:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    return Polynomial(terms) if any(terms) else sum(terms.values())
