"""What the operands and bodies of linalg ops must satisfy."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.dialects.linalg import structure
from ir_opt.dialects.linalg.subscripts import letters_of
from ir_opt.dialects.support.table import entry_arguments, exits, types_match
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr
from ir_opt.ir.interfaces.structure import Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import Generic, Prototype
from ir_opt.ir.types import MemRefType, ShapedType, TensorType, Type, element_of, may_be_equal

_FILLS = "linalg.fill", "linalg.fill_rng_2d"
_CHECKED_CONTRACTIONS = "matmul", "batch_matmul", "matvec", "vecmat", "dot"


def generic(op: Prototype) -> str | None:
    maps = [map for map in op.attribute("indexing_maps", ArrayAttr) if isinstance(map, AffineMapAttr)]
    loops = len(op.attribute("iterator_types", ArrayAttr).items)
    if len(maps) != len(op.operand_types):
        counts = f"({len(maps)}) to be equal to the number of input/output operands ({len(op.operand_types)})"
        return f"expected the number of indexing_map {counts}"
    for number, map in enumerate(maps):
        if map.dimension_count != loops:
            return f"expected indexing_map #{number} to have {loops} dim(s) to match the number of loops"
    return _check_shapes(op, [[expression.dimension for expression in map.results] for map in maps])


def named(inputs: int, op: Prototype) -> str | None:
    if (len(op.groups["inputs"]), len(op.groups["outputs"])) != (inputs, 1):
        return f"expected {inputs} inputs and one output"
    is_elementwise = op.definition.get(Structured) is structure.POINTWISE and op.definition.name not in _FILLS
    if is_elementwise and isinstance(output := op.operand_types[-1], ShapedType):
        return _check_shapes(op, [range(output.rank or 0) if _rank(type) else () for type in op.operand_types])
    name = op.definition.name.removeprefix("linalg.")
    if name not in _CHECKED_CONTRACTIONS or "indexing_maps" in op.attributes:
        return None
    _, subscripts = letters_of(name)
    return _check_shapes(op, subscripts)


def _check_shapes(op: Prototype, subscripts: Sequence[Sequence[object]]) -> str | None:
    """For each operand, the loop that runs over each of its dimensions, or None."""
    sizes: dict[object, int] = {}
    for number, (loops, type) in enumerate(zip(subscripts, op.operand_types, strict=True)):
        if not isinstance(type, MemRefType | TensorType):
            continue
        if type.rank != len(loops):
            return f"expected operand #{number} rank ({type.rank}) to match the result rank of indexing_map"
        for dimension, (loop, size) in enumerate(zip(loops, type.shape or (), strict=True)):
            if loop is not None and size is not None and sizes.setdefault(loop, size) != size:
                found = f"dimension #{dimension} to be {sizes[loop]}, but found {size}"
                return f"inferred input/output operand #{number} has shape's {found}"
    return None


def body(op: Operation) -> None:
    if not op.regions and isinstance(op.prototype.spelling, Generic):
        raise op.error("requires one region")
    if not op.regions:
        return
    arguments = entry_arguments(op)
    # Until MLIR 22, the body of a `linalg.map` took only the inputs.
    if len(arguments) != len(op.operands) and (op.name != "linalg.map" or len(arguments) != len(op.operands) - 1):
        raise op.error(
            "expected as many non-induction variable region arguments as the number of input/output operands"
        )
    for number, (argument, type) in enumerate(zip(arguments, op.prototype.operand_types, strict=False)):
        is_container = isinstance(type, MemRefType | TensorType)
        if op.name == "linalg.generic" and is_container and not may_be_equal(argument.type, element_of(type)):
            expected = f"element or self type of the corresponding operand ('{element_of(type)}')"
            raise op.error(f"expected type of bb argument #{number} ('{argument.type}') to match {expected}")
    yielded = [element_of(type) for type in op.prototype.types("outputs")]
    for last in exits(op):
        if last.name == "linalg.yield" and len(last.operands) != len(yielded):
            counts = f"({len(last.operands)}) to match the number of inits / outs operands"
            raise last.error(f"expected number of yield values {counts} of the enclosing LinalgOp ({len(yielded)})")
        if last.name == "linalg.yield" and not types_match(last.operands, yielded):
            raise last.error("type of yield operand doesn't match the element type of the enclosing linalg op")


def _rank(type: Type) -> int | None:
    return type.rank if isinstance(type, MemRefType | TensorType) else None
