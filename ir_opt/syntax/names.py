"""Gives each value and block a name that reads back as itself. A name that already does is kept."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ir_opt.ir import revision
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Opaque
from ir_opt.ir.values import Value

_named: dict[Operation, None] = revision.memo({})
"""The isolated ops in which all has been named since the IR last changed. Each op in one can be printed at once."""


def assign_names(op: Operation) -> None:
    root = next(a for a in op.ancestors() if a.block is None or a.has_trait(Trait.ISOLATED))
    if root is not op and root in _named and all(value.name for value in (*op.operands, *_values_in(op))):
        return
    if root is not op:
        _named[root] = None
    namer = _Namer(root, {None})
    namer.regions(root)
    namer.results(root.results, [])


class _Namer:
    def __init__(self, root: Operation, in_scope: set[str | None]) -> None:
        self.root = root
        self.in_scope = in_scope
        """It holds None, so that a value with no name seems to clash."""
        self.taken: set[str] | None = None
        """Every name under the root, so that a new one forces no other to change."""
        self.counts: Counter[str] = Counter()

    def regions(self, op: Operation) -> None:
        spelling = op.prototype.spelling
        for number, region in enumerate(op.regions):
            if number and isinstance(spelling, Opaque) and number in spelling.echoes:
                for echo, original in zip(region.blocks[0].arguments, op.regions[0].blocks[0].arguments, strict=False):
                    echo.name = original.name
            defined: list[str | None] = []
            early = self.early_values(region, defined) if len(region.blocks) > 1 else ()
            for block in region.blocks:
                self.block(block, defined, early)
            self.in_scope.difference_update(defined)

    def block(self, block: Block, defined: list[str | None], early: Sequence[Value] | set[Value]) -> None:
        in_scope = self.in_scope
        for argument in block.arguments:
            if argument not in early:
                if argument.name in in_scope:
                    argument.name = self.fresh(argument.name or "%arg")
                in_scope.add(argument.name)
                defined.append(argument.name)
        op = block.first
        while op is not None:
            if op.regions:
                (_Namer(op, in_scope) if op.has_trait(Trait.ISOLATED) else self).regions(op)
            if results := op.results:
                if early and results[0] in early:
                    pass
                elif len(results) == 1 and (name := results[0].name) not in in_scope:
                    in_scope.add(name)
                    defined.append(name)
                else:
                    self.results(results, defined)
            op = op.next

    def results(self, values: Sequence[Value], defined: list[str | None]) -> None:
        """`%r#0` and `%r#1` share the name `%r`."""
        if len(values) > 1 and not any(value.name for value in values):
            for place, value in enumerate(values):
                value.name = f"#{place}"
        stem = ""
        for value in values:
            written, mark, number = (value.name or "").partition("#")
            if not mark or number == "0":
                stem = written if written and written not in self.in_scope else self.fresh(written or "%")
                self.in_scope.add(stem)
                defined.append(stem)
            value.name = stem + mark + number

    def early_values(self, region: Region, defined: list[str | None]) -> set[Value]:
        """Names the blocks, and the values that are used in a block above their own."""
        _name_blocks(region)
        numbers = {block: number for number, block in enumerate(region.blocks)}
        early: set[Value] = set()
        for block, number in numbers.items():
            for values in [(argument,) for argument in block.arguments] + [op.results for op in block]:
                users = (user for value in values for user in value.users if user.block is not block)
                if any(numbers.get(b, number) < number for user in users for b in _blocks_around(user, region)):
                    self.results(values, defined)
                    early.update(values)
        return early

    def fresh(self, name: str) -> str:
        if self.taken is None:
            self.taken = {(value.name or "").partition("#")[0] for value in _values_in(self.root)}
        stem = re.sub(r"(?<=^%)\d+$|(?<=^%arg)\d+$|_\d+$", "", name)
        stem += "" if stem in ("%", "%arg") else "_"
        while (candidate := f"{stem}{self.counts[stem]}") in self.taken or candidate in self.in_scope:
            self.counts[stem] += 1
        self.taken.add(candidate)
        return candidate


def _blocks_around(op: Operation, region: Region) -> Iterator[Block]:
    return (a.block for a in op.ancestors() if a.block and a.block.region is region)


def _values_in(root: Operation) -> Iterator[Value]:
    for op in root.walk():
        yield from op.results
        yield from (argument for region in op.regions for block in region.blocks for argument in block.arguments)


def _name_blocks(region: Region) -> None:
    taken, seen = {block.name for block in region.blocks}, set()
    numbers = (n for n in range(2 * len(region.blocks)) if f"^bb{n}" not in taken)
    for block in region.blocks:
        if block.name is None or block.name in seen:
            block.name = f"^bb{next(numbers)}"
        seen.add(block.name)
