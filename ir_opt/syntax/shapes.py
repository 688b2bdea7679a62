"""A statement with its value and block names left as numbered holes, and without its locations.

A shape is parsed and checked once, and then stamped out with each statement's names. An op with
regions comes in pieces, one more than it has regions, and its holes are numbered across them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ir_opt.ir.blocks import Region
from ir_opt.ir.locations import Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Hole, Opaque, Prototype
from ir_opt.ir.types import UNKNOWN, Type

OPAQUE_CONTEXT = "?"
"""In place of the unknown default dialect of an opaque op: an op without a prefix may be anything."""

Names = Sequence[str]
Results = Sequence[tuple[int, int]]
"""For each name before an op's `=`, its hole and how many results it names."""
RegionBuilder = Callable[[Operation], Region]


class Argument(NamedTuple):
    hole: int
    type: Type
    location: Location | None = None


class Shape:
    hole_count = 0
    """In this piece."""
    repeats: list[int] | None = None
    """Set if it matters which holes have equal names: for each hole, the first with its name."""
    arguments: Sequence[Argument] = ()
    location: Location | None = None
    """Of the op."""
    location_count = 0
    """How many locations each statement brings: those of the arguments, then the op's. If none, the shape's serve."""

    def fits(self, names: Names) -> bool:
        return self.repeats is None or self.repeats == repeats_in(names)


Statement = tuple[Shape, Names, int, Sequence[Location]]
"""A shape, the names for its holes, the offset of its text, and the locations that replace the shape's."""


def repeats_in(names: Names) -> list[int]:
    first: dict[str, int] = {}
    return [first.setdefault(name, hole) for hole, name in enumerate(names)]


class ShapeCache:
    """The shapes met so far, and the lines, for text that repeats names and all."""

    def __init__(self) -> None:
        self.shapes: dict[str, Shape] = {}
        self.lines: dict[str, tuple[Shape, Names]] = {}


class Label(Shape):
    """Hole 0 is the block's name."""

    def __init__(self, arguments: Sequence[Argument]) -> None:
        self.arguments = arguments


class Opening(Shape):
    """A piece of an op that ends in a region's `{`."""

    def __init__(self, context: str | None, arguments: Sequence[Argument] = (), *, is_isolated: bool = False) -> None:
        self.context = context
        """The region's default dialect. None leaves the one around it in force."""
        self.arguments = arguments
        self.is_isolated = is_isolated
        self.is_opaque = False
        self.candidates: Sequence[int] = ()
        """In an opaque op: the holes that are arguments of the region unless they name a known value."""
        self.continuations = ShapeCache()


class OpShape(Shape):
    """A whole op, or its last piece."""

    def __init__(
        self,
        prototype: Prototype,
        results: Results,
        operands: Sequence[int],
        successors: Sequence[int],
        location: Location | None,
    ) -> None:
        self.location = location
        self.prototype = prototype
        self.results = results
        self.operands = tuple(zip(operands, prototype.operand_types, strict=True))
        """Each one's hole and type."""
        self.successors = successors
        names_one_result = len(results) == 1 and results[0][1] == 1
        self.result_hole = results[0][0] if names_one_result and len(prototype.result_types) == 1 else None
        """For the usual op, with one result."""
        self.leads_with_last_region = False
        """The region that is written last is the op's first, as a switch's default is."""
        self.omitted_region: RegionBuilder | None = None
        """Builds the last region if the text has left it out, as an `scf.if` without `else` does."""


class OpaqueShape(Shape):
    """Which of its holes are operands depends on the names in scope."""

    def __init__(self, prototype: Prototype, results: Results, spelling: Opaque) -> None:
        """In the spelling's parts, each value is an "operand" and each block a "successor", numbered by its hole."""
        self._prototype = prototype
        self._results = results
        self._spelling = spelling
        self._readings: dict[object, OpShape] = {}
        self.parameters: Sequence[int] = ()
        """The holes in what looks like the signature of a function with no body."""

    def reading(
        self,
        not_operands: Mapping[int, Hole | str],
        echoes: tuple[int, ...] = (),
        relabeled: frozenset[Hole] = frozenset(),
    ) -> OpShape:
        """The op in which the given holes are region arguments or mere text."""
        key = tuple(not_operands.items()), echoes, relabeled
        if key not in self._readings:
            holes: dict[str, list[int]] = {"operand": [], "successor": []}
            parts = list(self._spelling.parts)
            for index, part in enumerate(parts):
                if isinstance(part, Hole) and part.kind in holes:
                    if part.number in not_operands:
                        parts[index] = not_operands[part.number]
                    else:
                        parts[index] = Hole(part.kind, len(holes[part.kind]))
                        holes[part.kind].append(part.number)
            operand_types = [UNKNOWN] * len(holes["operand"])
            spelling = self._spelling._replace(parts=tuple(parts), echoes=echoes, relabeled=relabeled)
            prototype = self._prototype.replace(operand_types=operand_types, spelling=spelling)
            self._readings[key] = OpShape(prototype, self._results, holes["operand"], holes["successor"], self.location)
        return self._readings[key]
