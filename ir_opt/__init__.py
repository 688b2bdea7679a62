"""Read, check, rewrite and print MLIR, and lower the peak memory of bufferized programs."""

from ir_opt import _wiring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ir_opt.dialects.user.declarations import load_ops
    from ir_opt.dialects.user.registration import register_op
    from ir_opt.ir.attributes import (
        ArrayAttr,
        Attribute,
        FloatAttr,
        IntegerAttr,
        StringAttr,
        SymbolRefAttr,
        TypeAttr,
        UnitAttr,
    )
    from ir_opt.ir.blocks import Block, Region
    from ir_opt.ir.builder import InsertionPoint
    from ir_opt.ir.cloning import IRMapping
    from ir_opt.ir.definitions import Trait
    from ir_opt.ir.diagnostics import MLIRError
    from ir_opt.ir.interfaces import Allocation, Effects, RegionFlow, Repetition
    from ir_opt.ir.locations import Location
    from ir_opt.ir.module import Module
    from ir_opt.ir.operation import Operation, WalkOrder, WalkResult
    from ir_opt.ir.rewriter import Listener, Rewriter
    from ir_opt.ir.types import (
        BF16Type,
        F16Type,
        F32Type,
        F64Type,
        FloatType,
        FunctionType,
        IndexType,
        IntegerType,
        MemRefType,
        Type,
    )
    from ir_opt.ir.values import Value
    from ir_opt.passes.base import Pass, PassContext
    from ir_opt.passes.manager import PassManager
    from ir_opt.passes.registry import register_pass
    from ir_opt.plugins import load_plugins
    from ir_opt.report.objects import MemoryReport
    from ir_opt.rewrite.equivalence import structurally_equal
    from ir_opt.rewrite.patterns import PatternRewriter
else:
    # Each name is imported on first use. Until `cli.main` runs, Ctrl-C would end in a traceback.
    _HOMES = {
        "dialects.user.declarations": "load_ops",
        "dialects.user.registration": "register_op",
        "ir.attributes": "ArrayAttr Attribute FloatAttr IntegerAttr StringAttr SymbolRefAttr TypeAttr UnitAttr",
        "ir.blocks": "Block Region",
        "ir.builder": "InsertionPoint",
        "ir.cloning": "IRMapping",
        "ir.definitions": "Trait",
        "ir.diagnostics": "MLIRError",
        "ir.interfaces": "Allocation Effects RegionFlow Repetition",
        "ir.locations": "Location",
        "ir.module": "Module",
        "ir.operation": "Operation WalkOrder WalkResult",
        "ir.rewriter": "Listener Rewriter",
        "ir.types": "BF16Type F16Type F32Type F64Type FloatType FunctionType IndexType IntegerType MemRefType Type",
        "ir.values": "Value",
        "passes.base": "Pass PassContext",
        "passes.manager": "PassManager",
        "passes.registry": "register_pass",
        "plugins": "load_plugins",
        "report.objects": "MemoryReport",
        "rewrite.equivalence": "structurally_equal",
        "rewrite.patterns": "PatternRewriter",
    }

    def __getattr__(name):
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"ir_opt.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'ir_opt' has no attribute '{name}'")

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.1.0"

__all__ = [
    "Allocation", "ArrayAttr", "Attribute", "BF16Type", "Block", "Effects", "F16Type", "F32Type", "F64Type",
    "FloatAttr", "FloatType", "FunctionType", "IRMapping", "IndexType", "InsertionPoint", "IntegerAttr", "IntegerType",
    "Listener", "Location", "MLIRError", "MemRefType", "MemoryReport", "Module", "Operation", "Pass", "PassContext",
    "PassManager", "PatternRewriter", "Region", "RegionFlow", "Repetition", "Rewriter", "StringAttr", "SymbolRefAttr",
    "Trait", "Type", "TypeAttr", "UnitAttr", "Value", "WalkOrder", "WalkResult", "load_ops", "load_plugins",
    "register_op", "register_pass", "structurally_equal",
]  # fmt: skip

_wiring.connect()
