"""Affine maps and integer sets. Expressions keep the form they were written in."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ir_opt.ir.attributes import Attribute

_VARIABLE = re.compile(r"\b([ds])(\d+)")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
}


class AffineExpr(NamedTuple):
    """Dimensions are named d0, d1, ... and symbols s0, s1, ..."""

    text: str
    postfix: tuple[int | str, ...]

    @property
    def dimension(self) -> int | None:
        """Which dimension this is, if it is nothing else."""
        name = self.postfix[-1]
        return int(name[1:]) if type(name) is str and name[0] == "d" else None

    @property
    def constant(self) -> int | None:
        match self.postfix:
            case (int(value),):
                return value
        return None

    @property
    def linear(self) -> tuple[int, dict[str, int]] | None:
        """A constant, and the coefficient of each dimension and symbol by name, if that is all there is to it."""
        stack: list[tuple[int, dict[str, int]]] = []
        for item in self.postfix:
            if isinstance(item, int) or item not in _OPERATORS:
                stack.append((item, {}) if isinstance(item, int) else (0, {item: 1}))
                continue
            (b, right), (a, left) = stack.pop(), stack.pop()
            if item in ("+", "-"):
                terms = {name: _OPERATORS[item](left.get(name, 0), right.get(name, 0)) for name in left | right}
            elif item == "*" and not (left and right):
                terms = {name: factor * (a if right else b) for name, factor in (left | right).items()}
            elif left or right or not b:
                return None
            else:
                terms = {}
            stack.append((_OPERATORS[item](a, b), {name: factor for name, factor in terms.items() if factor}))
        return stack[0]

    def written_with(self, dimensions: Sequence[str], symbols: Sequence[str]) -> str:
        return _VARIABLE.sub(lambda m: (dimensions if m[1] == "d" else symbols)[int(m[2])], self.text)

    def evaluate(self, dimensions: Sequence[int], symbols: Sequence[int]) -> int:
        stack: list[int] = []
        for item in self.postfix:
            if isinstance(item, int):
                stack.append(item)
            elif item in _OPERATORS:
                right = stack.pop()
                stack.append(_OPERATORS[item](stack.pop(), right))
            else:
                stack.append((dimensions if item[0] == "d" else symbols)[int(item[1:])])
        return stack[0]

    def bounds(self, shape: Sequence[int]) -> tuple[int, int] | None:
        """A lowest and a highest value over the indices of a shape. None if it has a symbol or may divide by 0."""
        stack: list[tuple[int, int]] = []
        for item in self.postfix:
            if isinstance(item, int):
                stack.append((item, item))
            elif item in _OPERATORS:
                right, left = stack.pop(), stack.pop()
                if item not in "+-*" and right[0] <= 0:
                    return None
                corners = (0, right[1] - 1) if item == "mod" else [_OPERATORS[item](a, b) for a in left for b in right]
                stack.append((min(corners), max(corners)))
            elif item[0] == "d":
                stack.append((0, shape[int(item[1:])] - 1))
            else:
                return None
        return stack[0]


def affine_atom(atom: int | str) -> AffineExpr:
    return AffineExpr(str(atom), (atom,))


def linear_expression(constant: int, factors: Mapping[int, int]) -> AffineExpr:
    """From the coefficient of each dimension."""
    terms = [
        AffineExpr(f"d{n} * {factor}", (f"d{n}", factor, "*")) if factor != 1 else affine_atom(f"d{n}")
        for n, factor in sorted(factors.items())
    ]
    first, *others = [*terms, affine_atom(constant)] if constant or not terms else terms
    for term in others:
        first = AffineExpr(f"{first.text} + {term.text}", (*first.postfix, *term.postfix, "+"))
    return first


class AffineAttr(Attribute):
    """A map or a set. The printer gives each one an alias that starts with `alias_stem`."""

    alias_stem: str

    def __init__(self, dimension_count: int, symbol_count: int, tail: str) -> None:
        dimensions = ", ".join(f"d{n}" for n in range(dimension_count))
        symbols = ", ".join(f"s{n}" for n in range(symbol_count))
        super().__init__(f"affine_{self.alias_stem}<({dimensions}){symbols and f'[{symbols}]'} {tail}>")
        self.dimension_count = dimension_count
        self.symbol_count = symbol_count


class AffineMapAttr(AffineAttr):
    alias_stem = "map"

    def __init__(self, dimension_count: int, symbol_count: int, results: Sequence[AffineExpr]) -> None:
        super().__init__(dimension_count, symbol_count, f"-> ({', '.join(e.text for e in results)})")
        self.results = tuple(results)

    @property
    def is_permutation(self) -> bool:
        loops = {e.dimension for e in self.results}
        return len(self.results) == self.dimension_count and loops == set(range(self.dimension_count))

    @property
    def is_identity(self) -> bool:
        return [e.dimension for e in self.results] == list(range(self.dimension_count))


def permutation_map(order: Sequence[int]) -> AffineMapAttr:
    return AffineMapAttr(len(order), 0, [affine_atom(f"d{d}") for d in order])


class IntegerSetAttr(AffineAttr):
    alias_stem = "set"

    def __init__(self, dimension_count: int, symbol_count: int, constraints: Sequence[str]) -> None:
        super().__init__(dimension_count, symbol_count, f": ({', '.join(constraints)})")
