"""`get_asm` and `str` of a module, an op or a block: what they check before the printer runs."""

from __future__ import annotations

from typing import TypedDict

from ir_opt.ir import hooks
from ir_opt.ir.blocks import Block
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.guards import expect
from ir_opt.ir.integrity import check_integrity
from ir_opt.ir.module import Module, as_operation
from ir_opt.ir.operation import Operation


class AsmOptions(TypedDict, total=False):
    enable_debug_info: bool
    print_generic_op_form: bool
    use_local_scope: bool


def get_asm(top: Module | Operation | Block, options: AsmOptions) -> str:
    for name, value in options.items():
        if name not in AsmOptions.__annotations__:
            raise MLIRError(f"get_asm has no option '{name}'; it has {', '.join(AsmOptions.__annotations__)}")
        expect(value, bool)
    check_integrity(top if isinstance(top, Block) else as_operation(top))
    return hooks.to_text(top, **options)
