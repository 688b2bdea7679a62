"""Read, check, rewrite and print MLIR, and lower the peak memory of bufferized programs."""

from importlib import import_module
from typing import TYPE_CHECKING

from ir_opt import _wiring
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
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.interfaces import Allocation, Effects, RegionFlow, Repetition
from ir_opt.ir.locations import Location
from ir_opt.ir.module import Module
from ir_opt.ir.operation import Operation, WalkOrder, WalkResult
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

if TYPE_CHECKING:
    from ir_opt.dialects.user.declarations import load_ops
    from ir_opt.dialects.user.registration import register_op
    from ir_opt.ir.cloning import IRMapping
    from ir_opt.ir.rewriter import Listener, Rewriter
    from ir_opt.passes.base import Pass, PassContext
    from ir_opt.passes.manager import PassManager
    from ir_opt.passes.registry import register_pass
    from ir_opt.plugins import load_plugins
    from ir_opt.rewrite.equivalence import structurally_equal
    from ir_opt.rewrite.patterns import PatternRewriter
else:
    # These are imported on first use, since a run of the command line needs few of them.
    _HOMES = {
        "load_ops": "dialects.user.declarations",
        "register_op": "dialects.user.registration",
        "IRMapping": "ir.cloning",
        "structurally_equal": "rewrite.equivalence",
        "PatternRewriter": "rewrite.patterns",
        "Listener": "ir.rewriter",
        "Rewriter": "ir.rewriter",
        "Pass": "passes.base",
        "PassContext": "passes.base",
        "PassManager": "passes.manager",
        "register_pass": "passes.registry",
        "load_plugins": "plugins",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'ir_opt' has no attribute '{name}'")
        return getattr(import_module(f"ir_opt.{_HOMES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_HOMES})


__version__ = "0.1.0"

__all__ = [
    "Allocation", "ArrayAttr", "Attribute", "BF16Type", "Block", "Effects", "F16Type", "F32Type", "F64Type",
    "FloatAttr", "FloatType", "FunctionType", "IRMapping", "IndexType", "InsertionPoint", "IntegerAttr", "IntegerType",
    "Listener", "Location", "MLIRError", "MemRefType", "Module", "Operation", "Pass", "PassContext", "PassManager",
    "PatternRewriter", "Region", "RegionFlow", "Repetition", "Rewriter", "StringAttr", "SymbolRefAttr", "Trait", "Type",
    "TypeAttr", "UnitAttr", "Value", "WalkOrder", "WalkResult", "load_ops", "load_plugins", "register_op",
    "register_pass", "structurally_equal",
]  # fmt: skip

_wiring.connect()
