"""A whole file: its top-level op, and the definitions that stand beside that op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ir_opt.ir import hooks
from ir_opt.ir.blocks import Block
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect, expect_live
from ir_opt.ir.locations import Aliases, Location
from ir_opt.ir.operation import Operation
from ir_opt.ir.resources import ResourceTable

if TYPE_CHECKING:
    from ir_opt.ir.printing import AsmOptions

MODULE_OP = "builtin.module"


class Module:
    def __init__(self, operation: Operation, aliases: Aliases | None = None, resources: Sequence[str] = ()) -> None:
        expect_live(operation, Operation)
        self.operation = operation
        self.aliases = aliases or {}
        self.resources = resources if isinstance(resources, ResourceTable) else ResourceTable(resources)

    @staticmethod
    def create(loc: Location | None = None) -> Module:
        op = Operation.create(MODULE_OP, regions=1, loc=loc, ip=False)
        op.regions[0].blocks.append()
        return Module(op)

    @staticmethod
    def parse(text: str | bytes) -> Module:
        """Reads and verifies MLIR text."""
        from ir_opt.ir.verifier import verify

        expect(text, str, bytes)
        module = hooks.parse_module(text, "<string>", {})
        verify(module.operation)
        return module

    @property
    def body(self) -> Block:
        regions = self.operation.regions
        if not (regions and regions[0].blocks):
            raise MLIRError(f"'{self.operation.name}' has no body")
        return regions[0].blocks[0]

    def get_asm(self, **options: Unpack[AsmOptions]) -> str:
        """Unlike its op's text, this keeps the file's aliases."""
        from ir_opt.ir.printing import get_asm

        return get_asm(self, options)

    def __str__(self) -> str:
        return self.get_asm()


def is_in_host_module(op: Operation) -> bool:
    """Only builtin modules are around it. Any other op may be that of a device, which runs its code many times over."""
    return all(outer.name == MODULE_OP for outer in op.ancestors() if outer is not op)


def as_operation(ir: Module | Operation) -> Operation:
    """Checks an argument that may be either."""
    expect(ir, Module, Operation)
    expect_live(ir.operation, Operation)
    return ir.operation
