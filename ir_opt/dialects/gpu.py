"""The gpu dialect."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from ir_opt.dialects.memref.checks import allocation as check_allocation
from ir_opt.dialects.memref.evaluation import sized_by
from ir_opt.dialects.memref.views import ALLOCATED_SIZE
from ir_opt.dialects.support import flow
from ir_opt.dialects.support.meanings import (
    ACCESSES,
    BARRIER,
    FUNCTION,
    KEEPS,
    MODULE,
    READS,
    RETURN,
    UNKNOWN_CONCURRENCY,
)
from ir_opt.dialects.support.structure import copy_or_fill
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.attributes import IntegerArrayAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Allocation, Asynchronous, Call, CurrentDevice, Effects, Wait
from ir_opt.ir.interfaces.structure import Structured
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Opaque
from ir_opt.ir.types import Type
from ir_opt.syntax.codecs import Flag
from ir_opt.syntax.formats import DeclaredFormat, Format
from ir_opt.syntax.reader import OpReader, Reading
from ir_opt.syntax.writer import OpWriter

_TOKEN = Type("!gpu.async.token")
_SHARED = {"hostShared": Flag("host_shared")}
_HEAD = re.compile(r"\s*(?P<async>async\b)?\s*(?P<dependencies>\[[^\]]*\])?\s*(?P<stream><)?")
_FIRST_ARGUMENT = re.compile(r"\bargs\s*\(\s*%(\d+)")
_STREAM_GROUP = {"gpu.launch": 11, "gpu.launch_func": 12}
"""Where a launch's stream stands among its operand groups."""


def _maybe_async(text: str) -> Format:
    """`async [%dependencies]`, both optional, and then the op's own format."""
    rest = DeclaredFormat(f"{{[$dependencies]}} {text}", _SHARED)

    def read(r: OpReader) -> Reading:
        r.types["token"] = [_TOKEN] if r.cursor.accept("async") else []
        yield from rest.read(r) or ()

    def write(w: OpWriter) -> None:
        w.write(*([" async"] if w.prototype.groups["token"] else []))
        rest.write(w)

    return Format(f"{{async}} {rest.usage}", read, write)


def _head(spelling: Opaque) -> re.Match[str]:
    head = _HEAD.match(spelling.text)
    assert head
    return head


def _dependencies(op: Operation) -> Sequence[int]:
    """They are the first operands, however the op is written."""
    if isinstance(spelling := op.prototype.spelling, Opaque):
        return range((_head(spelling)["dependencies"] or "").count("%"))
    return range(len(list(takewhile(lambda type: type == _TOKEN, op.prototype.operand_types))))


def _segments(op: Operation) -> Sequence[int]:
    segments = op.prototype.attributes.get(SEGMENTS)
    return segments.values if isinstance(segments, IntegerArrayAttr) else ()


def _is_async(op: Operation) -> bool:
    """It gives a token, or it is a launch on a stream, which returns at once and leaves nothing to wait on."""
    if isinstance(spelling := op.prototype.spelling, Opaque):
        return any(_head(spelling).group("async", "stream"))
    has_stream = op.name in _STREAM_GROUP and any(_segments(op)[_STREAM_GROUP[op.name] :])
    return has_stream or _TOKEN in op.prototype.result_types


def _kernel_arguments(launch: Operation) -> Sequence[int]:
    """They follow the grid's sizes, and only a stream follows them, in generic form."""
    end = len(launch.operands)
    if isinstance(spelling := launch.prototype.spelling, Opaque):
        first = _FIRST_ARGUMENT.search(spelling.text)
        return range(int(first[1]) if first else end, end)
    count, streams = (0, 0, *_segments(launch))[-2:]
    return range(end - streams - count, end - streams)


def _unplaced_arguments(launch: Operation) -> Sequence[int]:
    """All operands, where another version's operand groups leave in doubt which is which."""
    is_clear = launch.is_opaque or len(_segments(launch)) == _STREAM_GROUP[launch.name] + 1
    return () if is_clear else range(len(launch.operands))


_STREAMED = (
    Asynchronous(applies=_is_async, after=_dependencies),
    Wait(applies=lambda op: not _is_async(op), tokens=_dependencies),
)
_SETS_TARGET = Structured(lambda op: copy_or_fill(op, source=1, target=0, is_on_device=True))
"""A dependency is a third operand and a token is a result, so an op with either has no structure."""
_AFTER, _MAYBE_TOKEN = "dependencies*: !gpu.async.token", "token?: !gpu.async.token"

op, meaning = Dialect("gpu").op, Dialect("gpu").meaning

# fmt: off
op("alloc", f"{_AFTER}, sizes*: index, symbols*: index -> memref: ranked, {_MAYBE_TOKEN}",
   _maybe_async("{$hostShared} ($sizes){[$symbols]} attrs : type($memref)"), Effects(allocates="memref"), *_STREAMED,
   Allocation(free="gpu.dealloc", uninitialized=lambda op: not _is_async(op) and not op.group("dependencies")),
   CurrentDevice(), sized_by("sizes"), ALLOCATED_SIZE, properties=_SHARED, check=check_allocation)
op("dealloc", f"{_AFTER}, memref: ranked -> {_MAYBE_TOKEN}", _maybe_async("$memref attrs : type($memref)"),
   Effects(frees="memref"), CurrentDevice(), _STREAMED[0])
op("memcpy", f"{_AFTER}, target: ranked, source: ranked -> {_MAYBE_TOKEN}",
   _maybe_async("$target, $source : type($target), type($source) attrs"),
   Effects(reads="source", overwrites="target"), _SETS_TARGET, *_STREAMED)
op("memset", f"{_AFTER}, target: ranked, value -> {_MAYBE_TOKEN}",
   _maybe_async("$target, $value : type($target), type($value) attrs"),
   Effects(overwrites="target", keeps="value"), _SETS_TARGET, *_STREAMED)
op("wait", f"{_AFTER} -> {_MAYBE_TOKEN}", _maybe_async("attrs"), PURE, *_STREAMED)

meaning("set_default_device", PURE, CurrentDevice(is_switched=True))
meaning("module", PURE, traits=MODULE)
meaning("binary", PURE)
meaning("func", PURE, traits=FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("terminator yield", PURE, traits=Trait.TERMINATOR)
meaning("launch", PURE, flow.PARALLEL, *_STREAMED, traits=Trait.STACK_SCOPE)
meaning("launch_func", Call(_kernel_arguments), Effects(reads="all", writes="all", keeps=_unplaced_arguments),
        *_STREAMED)

meaning("barrier all_reduce warp_execute_on_lane_0", BARRIER)
meaning("subgroup_mma_load_matrix printf", READS)
meaning("subgroup_mma_store_matrix host_unregister", ACCESSES)
meaning("host_register subgroup_broadcast", KEEPS)  # A broadcast may hand a buffer to other threads.
meaning("block_dim block_id cluster_block_id cluster_dim cluster_dim_blocks cluster_id global_id grid_dim lane_id "
        "num_subgroups subgroup_id subgroup_size thread_id dynamic_shared_memory rotate shuffle subgroup_reduce "
        "subgroup_mma_compute subgroup_mma_constant_matrix subgroup_mma_elementwise "
        "subgroup_mma_extract_thread_local subgroup_mma_insert_thread_local", PURE)

# The sparse library holds on to the buffers behind its handles.
meaning("create_dn_tensor create_coo create_coo_aos create_csr create_csc create_bsr create_2to4_spmat "
        "set_csr_pointers spgemm_work_estimation_or_compute", KEEPS, *_STREAMED)
meaning("spmv spmm sddmm spmv_buffer_size spmm_buffer_size sddmm_buffer_size spmat_get_size spgemm_copy "
        "spgemm_create_descr spgemm_destroy_descr destroy_dn_tensor destroy_sp_mat", ACCESSES, *_STREAMED)

meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
