"""Writes a plan in such a way that it can be taken back, once its real peak is known."""

from __future__ import annotations

from ir_opt.ir.blocks import Block
from ir_opt.ir.cloning import clone_operation
from ir_opt.ir.diagnostics import Diagnostic
from ir_opt.ir.operation import Operation
from ir_opt.passes.base import PassContext
from ir_opt.passes.fit.blocks import ModulePlan
from ir_opt.passes.fit.explain import explain
from ir_opt.passes.fit.writing import write


class Trial:
    """It ends with `keep` or with `take_back`."""

    def __init__(self, plan: ModulePlan) -> None:
        self._remarks: list[Diagnostic] = []
        self._context = PassContext(self._remarks.append)
        functions = dict.fromkeys(block.function for block in plan.blocks)
        self._copies = {function: clone_operation(function) for function in functions}
        explain(plan.blocks, self._context)
        write(plan.blocks)

    def keep(self, context: PassContext) -> None:
        """Only now does the user hear of it."""
        context.statistics.update(self._context.statistics)
        if context.explain:
            for remark in self._remarks:
                context.explain(remark)
        for copy in self._copies.values():
            copy.erase()

    def take_back(self) -> None:
        for function, copy in self._copies.items():
            _restore(function, copy)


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
