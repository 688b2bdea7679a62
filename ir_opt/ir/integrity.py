"""Finds IR whose links a user's code has broken, by assigning to a member or by calling a constructor.

Guarding each assignment would slow the parser and every pass. So this runs afterwards, and only for the Python API:
before it verifies or prints, and after a user's pass. The verifier and the printer take all this for granted.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ir_opt.ir.blocks import Block, Blocks, Region
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Prototype
from ir_opt.ir.types import Type, may_be_equal
from ir_opt.ir.values import Operands, Value

_NAME = r"(?:\d+|[A-Za-z_$.-][\w$.-]*)"
_VALUE_NAME = re.compile(rf"%{_NAME}(?:#\d+)?", re.ASCII)
_BLOCK_NAME = re.compile(rf"\^{_NAME}", re.ASCII)


def check_integrity(top: Operation | Block) -> None:
    """Of it and of all in it."""
    if isinstance(top, Block):
        _check_block(top)
    for root in top.operations if isinstance(top, Block) else [top]:
        for op in root.walk():
            _check_operation(op)


def _check_operation(op: Operation) -> None:
    if type(op.prototype) is not Prototype:
        raise MLIRError("an op must be made by Operation.create")
    if type(op.operands) is not Operands or op.operands.owner is not op:
        raise _assigned(op, "operands")
    types = op.prototype.result_types
    if not _are_values_of(op, op.results) or len(op.results) != len(types):
        raise _assigned(op, "results")
    if not all(may_be_equal(result.type, type) for result, type in zip(op.results, types, strict=True)):
        raise _assigned(op, "result types")
    if not all(isinstance(successor, Block) for successor in op.successors):
        raise _assigned(op, "successors")
    for region in op.regions:
        if not isinstance(region, Region) or getattr(region, "owner", None) is not op:
            raise _assigned(op, "regions")
        _check_region(region)


def _check_region(region: Region) -> None:
    if type(region.blocks) is not Blocks or region.blocks.region is not region:
        raise _assigned(region.owner, "blocks")
    listed = set(region.blocks)
    for block in region.blocks:
        _check_block(block)
        if any(type(to) is Block and to.region is region and to not in listed for to in block.successors):
            raise MLIRError("a block must be made by region.blocks.append or by one of Block's create methods")


def _check_block(block: Block) -> None:
    _check_name(block.name, _BLOCK_NAME)
    if not _are_values_of(block, block.arguments):
        raise _assigned(block.owner, "block arguments")


def _are_values_of(owner: Operation | Block, values: Sequence[Value]) -> bool:
    for value in values:
        if not isinstance(value, Value) or value.owner is not owner or not isinstance(value.type, Type):
            return False
        _check_name(value.name, _VALUE_NAME)
    return True


def _check_name(name: object, pattern: re.Pattern[str]) -> None:
    if name is not None and not (isinstance(name, str) and pattern.fullmatch(name)):
        raise MLIRError(f"{name!r} is no name such as '%x' for a value, or '^exit' for a block")


def _assigned(op: Operation, members: str) -> MLIRError:
    return op.error(f"has had its {members} assigned to, which only the methods of the API may change")
