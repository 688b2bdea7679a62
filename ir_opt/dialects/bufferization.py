"""The bufferization dialect."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.dialects.memref.evaluation import SAME_SHAPE
from ir_opt.dialects.memref.views import SAME_SIZE
from ir_opt.dialects.support.table import Dialect
from ir_opt.ir.attributes import IntegerArrayAttr
from ir_opt.ir.builder import build
from ir_opt.ir.interfaces import Allocation, ConditionalFree, Effects, MayShareSource
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Prototype
from ir_opt.ir.types import I1, I32
from ir_opt.ir.values import Value
from ir_opt.syntax.codecs import Flag
from ir_opt.syntax.formats import DeclaredFormat, Format
from ir_opt.syntax.reader import OpReader, Reading


def _build_dealloc(buffers: Sequence[Value], conditions: Sequence[Value], retained: Sequence[Value]) -> Operation:
    segments = IntegerArrayAttr([len(buffers), len(conditions), len(retained)], I32)
    return build(
        "bufferization.dealloc",
        [*buffers, *conditions, *retained],
        [I1] * len(retained),
        {SEGMENTS: segments},
    )


def _read_dealloc(r: OpReader) -> Reading:
    yield from _DEALLOC.read(r) or ()
    r.types["owned"] = [I1] * len(r.operands.get("retained", ()))


def _check_dealloc(dealloc: Prototype) -> str | None:
    groups = dealloc.groups
    if len(groups["memrefs"]) != len(groups["conditions"]):
        return "must have the same number of conditions as memrefs to deallocate"
    if len(groups["retained"]) != len(groups["owned"]):
        return "must have the same number of updated conditions (results) as retained operands"
    return None


_DEALLOC = DeclaredFormat("{(typed($memrefs)) if ($conditions)} {retain (typed($retained))} attrs", {})
_TO_TENSOR = "$buffer {$restrict} {$writable} attrs : type($buffer)"

op, meaning = Dialect("bufferization").op, Dialect("bufferization").meaning

# fmt: off
op("dealloc", "memrefs*: memref, conditions*: i1, retained*: memref -> owned*: i1",
   Format(_DEALLOC.usage, _read_dealloc, _DEALLOC.write),
   Effects(frees="memrefs"), ConditionalFree("conditions", "retained", _build_dealloc), check=_check_dealloc)
op("clone", "input: memref -> output: memref", "$input attrs : type($input) to type($output)",
   Effects(reads="input", allocates="output"), Allocation(free="memref.dealloc"), MayShareSource(), SAME_SHAPE,
   SAME_SIZE)
op("to_tensor", "buffer -> result: tensor(buffer)", (f"{_TO_TENSOR} to type($result)", _TO_TENSOR),
   Effects(reads="buffer", aliases="buffer"),
   properties={"restrict": Flag("restrict"), "writable": Flag("writable")})
op("to_buffer", "tensor -> buffer", "$tensor {$read_only} attrs : type($tensor) to type($buffer)",
   Effects(aliases="tensor"), properties={"read_only": Flag("read_only")})

meaning("to_memref alloc_tensor materialize_in_destination", Effects(reads="all", writes="all", aliases="all"))
# The read keeps it in its place, since only bufferization settles which buffer the tensor is.
meaning("dealloc_tensor", Effects(reads="all", frees="all"))
# fmt: on
