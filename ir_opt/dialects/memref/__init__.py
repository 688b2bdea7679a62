"""The memref dialect."""

from __future__ import annotations

from collections.abc import Callable

from ir_opt.dialects.memref import checks, evaluation, views
from ir_opt.dialects.support.dma import DMA_START, DMA_WAIT
from ir_opt.dialects.support.flow import ONE_REGION_YIELDS, verify_no_arguments
from ir_opt.dialects.support.meanings import BARRIER
from ir_opt.dialects.support.structure import copy_or_fill, projection
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    ElementsAttr,
    IntegerArrayAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, Effects
from ir_opt.ir.interfaces.scalars import Element, SameAllocation, Separates, Subscripts, TakesAddress
from ir_opt.ir.interfaces.structure import Measures, Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.term import Part
from ir_opt.ir.types import I1, I32, MemRefType, TensorType, may_be_equal
from ir_opt.ir.verifier import SymbolUse
from ir_opt.syntax.actions import elements_attribute
from ir_opt.syntax.codecs import OPTIONAL, Codec, SymbolName, Text
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.formats import DeclaredFormat, Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.writer import OpWriter, Unprintable


def _is_whole_subview(op: Operation) -> bool:
    offsets, sizes, strides = (op.prototype.attribute(name, IntegerArrayAttr).values for name in _SLICE)
    return sizes == op.prototype.type("source", MemRefType).shape and not any(offsets) and set(strides) <= {1}


def _keeps_every_element(op: Operation) -> bool:
    """A reinterpretation of one static, contiguous buffer as another of the same size."""
    source, result = op.prototype.type("source", MemRefType), op.prototype.type("result", MemRefType)
    is_same_size = source.element_count is not None and source.element_count == result.element_count
    return is_same_size and source.layout is None and result.layout is None


class _Permutation(Codec):
    """`(d0, d1) -> (d1, d0)`"""

    def read(self, cursor: Cursor) -> Attribute:
        start, names = cursor.offset, cursor.enclosed("()", cursor.name)
        cursor.expect("->")
        order, numbers = cursor.enclosed("()", cursor.name), {name: number for number, name in enumerate(names)}
        if sorted(order) != sorted(numbers):
            raise cursor.error("expected a permutation map", start)
        return projection(len(names), (numbers[name] for name in order))

    def write(self, value: Attribute) -> Part:
        return str(value).removeprefix("affine_map<").removesuffix(">")


class _Alignment(Codec):
    """An `i32` with no type after it."""

    def read(self, cursor: Cursor) -> Attribute:
        return IntegerAttr(cursor.integer(), I32)

    def write(self, value: Attribute) -> Part:
        if not isinstance(value, IntegerAttr) or value.type != I32:
            raise Unprintable
        return str(value.value)


def _read_assumption_with_result(r: OpReader) -> Reading:
    yield from _ASSUMPTION.read(r) or ()
    r.types["result"] = r.types["memref"]


def _read_global(r: OpReader) -> None:
    cursor = r.cursor
    if cursor.at('"'):
        r.attributes["sym_visibility"] = Text().read(cursor)
    if cursor.accept("constant"):
        r.attributes["constant"] = UNIT
    r.attributes["sym_name"] = SymbolName().read(cursor)
    cursor.expect(":")
    start, type = cursor.offset, cursor.type()
    if not isinstance(type, MemRefType) or type.element_count is None:
        raise cursor.error(f"type should be static shaped memref, but got '{type}'", start)
    r.attributes["type"] = TypeAttr(type)
    if cursor.accept("="):
        if cursor.accept("uninitialized"):
            r.attributes["initial_value"] = UNIT
        elif cursor.at("#"):
            r.attributes["initial_value"] = cursor.attribute()
        else:
            contents = TensorType(type.shape, type.element_type)
            r.attributes["initial_value"] = elements_attribute(cursor.elements(), contents)
    r.dictionary()


def _write_global(w: OpWriter) -> None:
    attributes = w.prototype.attributes
    if "sym_visibility" in attributes:
        w.write(" ", attributes["sym_visibility"])
    w.write(" constant " if "constant" in attributes else " ", SymbolName().write(attributes["sym_name"]))
    w.write(" : ", attributes["type"])
    value = attributes.get("initial_value")
    if isinstance(value, ElementsAttr) and not value.alias:
        w.write(" = ", value.literal)
    elif value is not None:
        if value != UNIT and not value.alias and not str(value).startswith("#"):
            raise Unprintable
        w.write(" = ", "uninitialized" if value.parts == UNIT.parts else value)
    w.dictionary(("sym_visibility", "constant", "sym_name", "type", "initial_value"))


def _verify_get_global(op: Operation, resolve: Callable[[tuple[str, ...]], Operation | None]) -> None:
    path = op.prototype.attribute("name", SymbolRefAttr).path
    found = resolve(path)
    if found is None or (found.name != "memref.global" and found.prototype.definition.signature):
        raise op.error(f"'{path[-1]}' does not reference a valid global memref")
    declared = found.prototype.attributes.get("type")
    if isinstance(declared, TypeAttr) and not may_be_equal(declared.value, op.results[0].type):
        types = f"'{op.result.type}' does not match type '{declared.value}'"
        raise op.error(f"result type {types} of the global memref @{path[-1]}")


_ALIGNED = {"alignment": OPTIONAL}
_ACCESS = {"nontemporal": Codec(default=IntegerAttr(0, I1)), "invariant": OPTIONAL, **_ALIGNED}
_SLICE = {name: Codec(IntegerArrayAttr) for name in ("static_offsets", "static_sizes", "static_strides")}
_GROUPED: dict[str, Codec] = {"reassociation": Codec(ArrayAttr)}
_GLOBAL = Format(
    '["visibility"] [constant] @name : type [= uninitialized | = elements] attrs', _read_global, _write_global
)
_ALLOCATION = "sizes*: index, symbols*: index -> memref: ranked", "($sizes){[$symbols]} attrs : type($memref)"
_SLICED = "offsets*: index, sizes*: index, strides*: index -> result: ranked"
_CONVERTED = "attrs : type($source) to type($result)"
_ASSUMED: dict[str, Codec] = {"alignment": _Alignment(IntegerAttr)}
_ASSUMPTION = DeclaredFormat("$memref, $alignment attrs : type($memref)", _ASSUMED)
_COPIES = Structured(lambda op: copy_or_fill(op, source=0, target=1))
_SAME = SameAllocation()
_LOADS = Subscripts(lambda op: Element(op.operands[0], op.operands[1:]))
_STORES = Subscripts(lambda op: Element(op.operands[1], op.operands[2:], stored=op.operands[0]))
WHOLE_VIEW, PART_VIEW = Effects(views=[0], whole_view=True), Effects(views=[0])

op, meaning = Dialect("memref", STATELESS).op, Dialect("memref", STATELESS).meaning

# fmt: off
op("alloc", *_ALLOCATION, Effects(allocates="memref"), evaluation.sized_by("sizes"), views.ALLOCATED_SIZE,
   Allocation(free="memref.dealloc", stack="memref.alloca", uninitialized=True, hoists_out_of_blocks=True,
              hoists_out_of_loops=True),
   properties=_ALIGNED, check=checks.allocation)
op("alloca", *_ALLOCATION, Effects(allocates="memref"), evaluation.sized_by("sizes"), views.ALLOCATED_SIZE,
   Allocation(on_stack=True, uninitialized=True, hoists_out_of_loops=True),
   properties=_ALIGNED, check=checks.allocation)
op("realloc", "source: ranked, size?: index -> result: ranked", f"$source{{($size)}} {_CONVERTED}",
   Effects(reads="source", frees="source", allocates="result"), Allocation(free="memref.dealloc"),
   evaluation.sized_by("size"), properties=_ALIGNED, check=checks.reallocation)
op("dealloc", "memref: memref", "$memref attrs : type($memref)", Effects(frees="memref"))

op("load", "memref: ranked, indices*: index -> result: element(memref)", "$memref[$indices] attrs : type($memref)",
   Effects(reads="memref"), _LOADS, evaluation.LOAD, properties=_ACCESS, check=checks.indices)
op("store", "value: element(memref), memref: ranked, indices*: index",
   "$value, $memref[$indices] attrs : type($memref)",
   Effects(writes="memref", keeps="value"), _STORES, evaluation.STORE, properties=_ACCESS, check=checks.indices)
op("copy", "source: memref, target: memref", "$source, $target attrs : type($source) to type($target)",
   Effects(reads="source", overwrites="target"), _COPIES, evaluation.COPY, check=checks.copy)
op("dim", "source: memref, index: index -> result: index", "attrs $source, $index : type($source)", PURE,
   evaluation.DIMENSION, Measures())
op("rank", "memref: memref -> result: index", "$memref attrs : type($memref)", PURE, evaluation.RANK,
   traits=Trait.RANK)
op("extract_aligned_pointer_as_index", "source: memref -> address: index",
   "$source : type($source) -> type($address) attrs", Effects(keeps="source"), TakesAddress())

op("global", "", _GLOBAL, PURE,
   properties={"sym_name": Codec(StringAttr), "sym_visibility": OPTIONAL, "type": Codec(TypeAttr),
               "initial_value": OPTIONAL, "constant": OPTIONAL, **_ALIGNED})
op("get_global", "-> result: ranked", "$name : type($result) attrs", PURE, SymbolUse(_verify_get_global),
   properties={"name": Codec(SymbolRefAttr)})

op("memory_space_cast", "source: memref -> result: memref", f"$source {_CONVERTED}", WHOLE_VIEW,
   evaluation.SAME_SHAPE, check=checks.cast)
op("cast", "source: memref -> result: memref", f"$source {_CONVERTED}", WHOLE_VIEW, _SAME,
   evaluation.SAME_SHAPE, views.SAME_SIZE, check=checks.cast)
op("collapse_shape", "source: ranked -> result: ranked",
   "$source $reassociation attrs : type($source) into type($result)", WHOLE_VIEW, _SAME, evaluation.COLLAPSED,
   views.MERGES, views.COLLAPSED_TYPE, views.COLLAPSED_SIZE, properties=_GROUPED, check=checks.collapse)
op("expand_shape", "source: ranked, output_shape*: index -> result: ranked",
   "$source $reassociation output_shape mixed($output_shape, $static_output_shape) attrs "
   ": type($source) into type($result)", WHOLE_VIEW, _SAME, evaluation.listed_in("output_shape"),
   views.SPLITS, views.EXPANDED_TYPE, views.EXPANDED_SIZE,
   properties={"static_output_shape": Codec(IntegerArrayAttr), **_GROUPED}, check=checks.expansion)
op("subview", f"source: ranked, {_SLICED}",
   "$source~mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) mixed($strides, $static_strides) "
   + _CONVERTED,
   Effects(views="source", whole_view=_is_whole_subview), _SAME, evaluation.listed_in("sizes"),
   views.SLICES, views.SLICED_TYPE, views.SLICED_SIZE, properties=_SLICE, check=checks.subview)
op("transpose", "source: ranked -> result: ranked", f"$source $permutation {_CONVERTED}", WHOLE_VIEW, _SAME,
   views.PERMUTES, views.TRANSPOSED_TYPE, views.TRANSPOSED_SIZE,
   properties={"permutation": _Permutation(AffineMapAttr)}, check=checks.transposition)
# The older form, with no result, comes first: it fits only where the text names none.
op("assume_alignment", "memref: memref -> result?: memref",
   (_ASSUMPTION, Format(_ASSUMPTION.usage, _read_assumption_with_result, _ASSUMPTION.write)), WHOLE_VIEW, _SAME,
   evaluation.SAME_SHAPE, views.SAME_SIZE, properties=_ASSUMED)
op("reinterpret_cast", f"source: memref, {_SLICED}",
   "$source to offset: mixed($offsets, $static_offsets), sizes: mixed($sizes, $static_sizes), "
   f"strides: mixed($strides, $static_strides) {_CONVERTED}",
   Effects(views="source", whole_view=_keeps_every_element), _SAME, evaluation.listed_in("sizes"),
   properties=_SLICE, check=checks.reinterpretation)
op("view", "source: ranked, shift: index, sizes*: index -> result: ranked", f"$source[$shift][$sizes] {_CONVERTED}",
   PART_VIEW, SameAllocation(keeps_address=False), evaluation.sized_by("sizes"))
op("reshape", "source: memref, shape: ranked -> result: memref",
   "$source($shape) attrs : (type($source), type($shape)) -> type($result)",
   Effects(views="source", whole_view=True, reads="shape"), _SAME, evaluation.RESHAPED)
op("extract_strided_metadata", "source: ranked -> results*", "$source : type($source) -> type($results) attrs",
   PART_VIEW, _SAME, evaluation.METADATA)

op("alloca_scope", "-> results*", ("{-> (type($results))} region attrs", "arrow($results) region attrs"), PURE,
   ONE_REGION_YIELDS, traits=Trait.STACK_SCOPE,
   regions=1, terminator="memref.alloca_scope.return", verify=verify_no_arguments)
op("alloca_scope.return", "values*", "attrs typed($values)", PURE, traits=Trait.TERMINATOR,
   parents="memref.alloca_scope")

meaning("distinct_objects", Effects(aliases="all"), Separates())
meaning("atomic_rmw generic_atomic_rmw", BARRIER)
meaning("atomic_yield", PURE, traits=Trait.TERMINATOR)
meaning("prefetch", Effects(reads=[0]))
meaning("dma_start", *DMA_START)
meaning("dma_wait", *DMA_WAIT)
# fmt: on

Dialect("memref").newer_properties("load store", "invariant")
