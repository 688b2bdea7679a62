"""Tells the names that an opaque op declares from those that it uses.

The text before one of its regions is a header. A name in it that is not yet in scope is an argument of that region.
"""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.dominance import DominatorTree
from ir_opt.ir.prototype import Hole
from ir_opt.ir.types import UNKNOWN
from ir_opt.ir.values import Values
from ir_opt.syntax.scopes import Guess, Namespace, Scope
from ir_opt.syntax.shapes import Argument, Names, OpaqueShape, Opening, OpShape


class Headers:
    """Those of one op. The assembler adds to `names` and `regions` as it reads on."""

    def __init__(self, namespace: Namespace, names: Names, regions: Sequence[Region]) -> None:
        self._namespace = namespace
        self._names = names
        self._regions = regions
        self._arguments: dict[int, Hole] = {}
        """The holes that have turned out to be region arguments."""
        self._echoes: list[int] = []
        self._relabeled: frozenset[Hole] = frozenset()

    def guess_arguments(self, opening: Opening, offset: int) -> list[Argument]:
        """Of the region that is about to be entered."""
        scope, region = self._namespace.scope, len(self._regions)
        are_parameters = opening.is_isolated and region == 0
        first_holes: dict[str, tuple[int, int]] = {}
        for hole in opening.candidates:
            name = self._names[hole]
            if "#" not in name and (are_parameters or name not in self._namespace.values):
                number, _ = first_holes.setdefault(name, (len(first_holes), hole))
                self._arguments[hole] = Hole("argument", number, region)
        if scope.block:
            scope.guesses += [Guess(name, scope.block, offset) for name in first_holes]
        return [Argument(hole, UNKNOWN) for _, hole in first_holes.values()]

    def add_label(self, block: Block, arguments: Sequence[Argument], names: Names, offset: int) -> None:
        """The entry block's label may repeat names from the header. Then it gives their order and types."""
        namespace = self._namespace
        labeled = {names[argument.hole] for argument in arguments}
        repeated = labeled.intersection(argument.name for argument in block.arguments)
        block.arguments = Values(argument for argument in block.arguments if argument.name not in repeated)
        namespace.undefine(repeated)
        namespace.add_arguments(block, arguments, names, offset)
        numbers = {argument.name: number for number, argument in enumerate(block.arguments)}
        relabeled = set()
        for hole in self._arguments.keys() & namespace.scope.opening.candidates:
            name = self._names[hole]
            self._arguments[hole] = Hole("argument", numbers[name], len(self._regions))
            if name in repeated:
                relabeled.add(self._arguments[hole])
        self._relabeled |= relabeled

    def echo_arguments(self, offset: int) -> None:
        """At the end of a later region: the first header may name its arguments too, as in `stablehlo.while`."""
        scope = self._namespace.scope
        if not (self._regions and scope.forward) or scope.region.blocks[0].arguments:
            return
        holes = {argument.number: hole for hole, argument in self._arguments.items() if argument.region == 0}
        if any(self._names[hole] in scope.forward for hole in holes.values()):
            arguments = [Argument(hole, UNKNOWN) for _, hole in sorted(holes.items())]
            self._namespace.add_arguments(scope.region.blocks[0], arguments, self._names, offset)
            self._echoes.append(len(self._regions))

    def reading(self, tail: OpaqueShape) -> OpShape:
        return tail.reading(self._arguments, tuple(self._echoes), self._relabeled)


def reading_without_regions(namespace: Namespace, shape: OpaqueShape, names: Names) -> OpShape:
    """A function declaration may name its parameters. Nothing defines those, so they are text."""
    scope: Scope | None = namespace.scope
    while shape.parameters and scope:
        if len(scope.region.blocks) > 1:  # Here the name may belong to a value defined further down.
            return shape.reading({})
        scope = scope.outer
    return shape.reading({hole: names[hole] for hole in shape.parameters if namespace.find(names[hole]) is None})


def check_guesses(namespace: Namespace) -> None:
    """At the end of a region. A guess is unsafe if the name might be that of a value from a later, dominating block."""
    scope = namespace.scope
    if len(scope.region.blocks) > 1:
        namespace.check_successors()
        tree = DominatorTree(scope.region)
        defined = set(scope.defined)
        for name, block, offset in scope.guesses:
            home = namespace.values[name].block if name in defined else None
            if home and home is not block and tree.dominates(home, block):
                message = f"cannot tell whether this op declares '{name}' or uses the value defined below"
                raise namespace.error(f"{message}; put that block first, or write the op in generic form", name, offset)
    if scope.outer and scope.outer.block and not scope.opening.is_isolated:
        scope.outer.guesses += [guess._replace(block=scope.outer.block) for guess in scope.guesses]
