"""The vector dialect."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial

from ir_opt.dialects.support.meanings import REFERS, stores_elements
from ir_opt.dialects.support.structure import parsed, per_prototype
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects
from ir_opt.ir.interfaces.scalars import Element, Subscripts
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Generic, Opaque, Prototype
from ir_opt.ir.types import FunctionType, MemRefType, ScalarType, Type, VectorType

_ACCESS = re.compile(r"[^\[]*\[[^\]]*\][\s,%\d]*(?P<attributes>\{.*\})?\s*:(?P<types>.*)", re.DOTALL)
_UNDERSTOOD = {"alignment", "in_bounds", "nontemporal", "permutation_map", SEGMENTS}


def _attributes_and_types(op: Prototype) -> tuple[Mapping[str, Attribute], Sequence[Type]] | None:
    if not isinstance(op.spelling, Opaque):
        is_foreign = isinstance(op.spelling, Generic) and op.spelling.foreign_properties
        return None if is_foreign else (op.attributes, (*op.operand_types, *op.result_types))
    if (text := _ACCESS.fullmatch(op.spelling.text)) is None:
        return None
    attributes = parsed(DictionaryAttr, text["attributes"] or "{}")
    types = parsed(FunctionType, f"({text['types']}) -> ()")
    return (attributes.entries, types.inputs) if attributes and types else None


def _is_plain_transfer(attributes: Mapping[str, Attribute], buffer_rank: int, vector_rank: int) -> bool:
    """It is in bounds, and runs along the buffer's last dimensions in their order."""
    in_bounds, map = attributes.get("in_bounds"), attributes.get("permutation_map")
    if not isinstance(in_bounds, ArrayAttr) or [str(flag) for flag in in_bounds] != ["true"] * vector_rank:
        return False
    last = list(range(buffer_rank - vector_rank, buffer_rank))
    return map is None or (isinstance(map, AffineMapAttr) and [e.dimension for e in map.results] == last)


@per_prototype
def _rank_and_lanes(op: Prototype) -> tuple[int, Sequence[int]] | None:
    attributes, types = _attributes_and_types(op) or ({}, ())
    buffers = [type for type in types if isinstance(type, MemRefType)]
    vectors = [type for type in types if isinstance(type, VectorType)]
    if len(buffers) != 1 or len(vectors) != 1 or attributes.keys() - _UNDERSTOOD:
        return None
    rank, element, lanes = buffers[0].rank or 0, buffers[0].element_type, vectors[0].sizes
    if not isinstance(element, ScalarType) or element != vectors[0].element_type:
        return None
    if any(vectors[0].scalable) or not 0 < len(lanes) <= rank:
        return None
    is_transfer = op.definition.name.startswith("vector.transfer")
    return (rank, lanes) if not is_transfer or _is_plain_transfer(attributes, rank, len(lanes)) else None


def _element(op: Operation, base: int, has_padding: bool = False) -> Element | None:
    """The stored vector, if any, stands before the base. A mask is one more operand, or the op around this one."""
    found, parent = _rank_and_lanes(op.prototype), op.parent
    if found is None or (parent and parent.name == "vector.mask"):
        return None
    rank, lanes = found
    end = base + 1 + rank
    if len(op.operands) != end + has_padding:
        return None
    stored = op.operands[0] if base else None
    return Element(op.operands[base], op.operands[base + 1 : end], None, stored, lanes, takes_any_layout=False)


meaning = Dialect("vector", STATELESS).meaning

# fmt: off
meaning("load", Effects(reads=[0]), Subscripts(partial(_element, base=0)))
meaning("transfer_read", Effects(reads=[0]), Subscripts(partial(_element, base=0, has_padding=True)))
meaning("maskedload expandload gather", Effects(reads=[0]))
meaning("store transfer_write", stores_elements(value=0, base=1), Subscripts(partial(_element, base=1)))
meaning("maskedstore compressstore scatter", stores_elements(value=-1, base=0))
meaning("type_cast", Effects(views=[0]))
meaning("mask", REFERS)
meaning("yield", PURE, traits=Trait.TERMINATOR)
meaning("bitcast broadcast constant_mask contract create_mask deinterleave extract extract_strided_slice "
        "extractelement fma from_elements insert insert_strided_slice insertelement interleave multi_reduction "
        "outerproduct print reduction scalable.extract scalable.insert scan shape_cast shuffle splat step "
        "to_elements transpose vscale", PURE)
# fmt: on
