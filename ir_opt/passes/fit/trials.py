"""Lets the pass change some functions and take that back, once it knows what came of it."""

from __future__ import annotations

from collections.abc import Iterable

from ir_opt.analysis.access.footprints import is_inside
from ir_opt.analysis.flow.order import ops_in
from ir_opt.ir.blocks import Block
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.base import PassContext


class Trial:
    """It starts before the first change, and ends with `keep` or with `take_back`."""

    def __init__(self, functions: Iterable[Operation]) -> None:
        self._remarks: list[Diagnostic] = []
        self.context = PassContext(self._remarks.append)
        """For what is said of the changes."""
        self._stand_ins: dict[Value, Value] = {}
        self._copies = {function: self._copy(function) for function in functions}

    def _copy(self, function: Operation) -> Operation:
        """An op with a region counts as a function at the top level. Its copy must be no user of what is around it."""
        mapping = IRMapping()
        for value in _outer_values_of(function):
            mapping.map(value, self._stand_ins.setdefault(value, Value(value.type, value.owner)))
        return clone_operation(function, mapping)

    def keep(self, context: PassContext) -> None:
        """Only now does the user hear of it."""
        context.statistics.update(self.context.statistics)
        if context.explain:
            for remark in self._remarks:
                context.explain(remark)
        for copy in self._copies.values():
            copy.erase()

    def take_back(self) -> None:
        """Each op gives way to a copy of what it was."""
        for function, copy in self._copies.items():
            _restore(function, copy)
        for value, stand_in in self._stand_ins.items():
            stand_in.replace_all_uses_with(value)


def _outer_values_of(function: Operation) -> list[Value]:
    if function.has_trait(Trait.ISOLATED):
        return list(function.operands)
    return [value for op in ops_in(function) for value in op.operands if not is_inside(value, function)]


def _restore(function: Operation, copy: Operation) -> None:
    """The function, its blocks and their arguments stay the same objects, since a user may hold them."""
    originals = dict(zip(_blocks_of(copy), _blocks_of(function), strict=True))
    for saved, block in originals.items():
        for saved_argument, argument in zip(saved.arguments, block.arguments, strict=True):
            saved_argument.replace_all_uses_with(argument)
        rewritten = block.operations
        for op in saved.operations:
            op.move_to(block, None)
            op.successors = tuple(originals[successor] for successor in op.successors)
        for op in rewritten:
            op.move_to(saved, None)
    copy.erase()


def _blocks_of(function: Operation) -> list[Block]:
    return [block for region in function.regions for block in region.blocks]
