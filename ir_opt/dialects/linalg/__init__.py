"""The linalg dialect."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ir_opt.dialects.linalg import bodies, checks, structure
from ir_opt.dialects.linalg.defaults import IMPLIED
from ir_opt.dialects.linalg.syntax import GENERIC, MAP, NAMED, REDUCE, with_dimensions
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.attributes import ArrayAttr, IntegerAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects, RegionFlow, Repetition
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import element_of
from ir_opt.syntax.codecs import OPTIONAL, Codec, Integers, Number


def _stored_as_elements(op: Operation) -> Iterable[int]:
    """An input that is written to a memref of memrefs."""
    holds_references = any(element_of(type).may_refer_to_memory for type in op.prototype.types("outputs"))
    return op.prototype.groups["inputs"] if holds_references else ()


_ACCUMULATES = Effects(reads="all", writes="outputs", keeps=_stored_as_elements)
_REPLACES = Effects(reads="inputs", writes="outputs", keeps=_stored_as_elements)
_POINTWISE, _CONTRACTS = (_REPLACES, structure.POINTWISE), (_ACCUMULATES, structure.BY_NAME)
_BODY = RegionFlow(Repetition.PARALLEL)
_OPERANDS = "inputs*, outputs* -> results*"
_CAST = {"cast": OPTIONAL}
_WINDOW = {"strides": OPTIONAL, "dilations": OPTIONAL}

op, meaning = Dialect("linalg", STATELESS).op, Dialect("linalg", STATELESS).meaning


def named(names: str, inputs: int, *interfaces: object, properties: dict[str, Codec] | None = None) -> None:
    op(names, _OPERANDS, NAMED, _BODY, IMPLIED, *interfaces, properties=properties, regions=None,
       check=partial(checks.named, inputs), verify=checks.body)  # fmt: skip


# fmt: off
op("generic", _OPERANDS, GENERIC, _BODY, _ACCUMULATES, structure.GENERIC,
   properties={"indexing_maps": Codec(ArrayAttr), "iterator_types": Codec(ArrayAttr), "doc": OPTIONAL,
               "library_call": OPTIONAL},
   regions=1, check=checks.generic, verify=checks.body)
op("yield", "values*", "$values attrs {: type($values)}",
   Effects(keeps="values"), traits=Trait.TERMINATOR)
op("index", "-> result: index", "$dim attrs : type($result)", PURE, structure.INDEX,
   properties={"dim": Number(IntegerAttr)})

op("map", "inputs*, outputs -> results*", MAP, _BODY, _REPLACES, structure.POINTWISE,
   regions=1, verify=checks.body)
op("transpose", "inputs, outputs -> results*", with_dimensions("permutation"), _BODY, _REPLACES,
   bodies.FIRST_INPUT, structure.TRANSPOSE, properties={"permutation": Integers()}, regions=None, verify=checks.body)
op("broadcast", "inputs, outputs -> results*", with_dimensions("dimensions"), _BODY, _REPLACES,
   bodies.FIRST_INPUT, structure.BROADCAST, properties={"dimensions": Integers()}, regions=None, verify=checks.body)

named("fill", 1, *_POINTWISE, bodies.FIRST_INPUT)
named("copy", 1, *_POINTWISE, bodies.FIRST_INPUT, properties=_CAST)
named("abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh", 1, *_POINTWISE,
      bodies.BY_NAME)
named("add sub mul div div_unsigned max min powf", 2, *_POINTWISE, bodies.BY_NAME)
named("select", 3, *_POINTWISE, bodies.UNKNOWN)
named("matmul batch_matmul batch_reduce_matmul", 2, *_CONTRACTS, bodies.MULTIPLY_ADD,
      properties={"indexing_maps": OPTIONAL, **_CAST})
named("dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d conv_1d conv_2d conv_3d", 2, *_CONTRACTS,
      bodies.MULTIPLY_ADD)
named("conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw "
      "conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf conv_2d_nhwgc_gfhwc conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf "
      "depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw "
      "depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm depthwise_conv_3d_ncdhw_cdhw "
      "depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm",
      2, *_CONTRACTS, bodies.MULTIPLY_ADD, properties=_WINDOW)
named("pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min "
      "pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_min pooling_nhwc_sum pooling_nwc_max pooling_nwc_min "
      "pooling_nwc_sum pooling_nhwc_max_unsigned pooling_nhwc_min_unsigned pooling_nwc_max_unsigned "
      "pooling_nwc_min_unsigned",
      2, *_CONTRACTS, bodies.POOL, properties=_WINDOW)
named("quantized_matmul quantized_batch_matmul", 4, *_CONTRACTS, bodies.QUANTIZED)
named("conv_2d_nchw_fchw_q conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc_q "
      "conv_3d_ndhwc_dhwcf_q depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q",
      4, *_CONTRACTS, bodies.QUANTIZED, properties=_WINDOW)
named("contract", 2, _ACCUMULATES, structure.CONTRACT, bodies.MULTIPLY_ADD,
      properties={"indexing_maps": OPTIONAL, **_CAST})
named("fill_rng_2d", 3, _REPLACES, structure.BY_POSITION, bodies.UNKNOWN)

# MLIR 22 no longer has these.
named("matmul_transpose_a matmul_transpose_b", 2, *_CONTRACTS, bodies.MULTIPLY_ADD, properties=_CAST)
named("matmul_unsigned batch_matmul_transpose_a batch_matmul_transpose_b", 2, *_CONTRACTS, bodies.MULTIPLY_ADD)
named("elemwise_unary", 1, *_POINTWISE, bodies.UNKNOWN, properties={"fun": OPTIONAL, **_CAST})
named("elemwise_binary", 2, *_POINTWISE, bodies.UNKNOWN, properties={"fun": OPTIONAL, **_CAST})

meaning("elementwise", _BODY, structure.ELEMENTWISE, Effects(reads="all", writes=[-1]))
op("reduce", "operands* -> results*", REDUCE, _BODY, Effects(reads="all", writes="all"), structure.REDUCE,
   properties={"dimensions": Integers()}, regions=1)
meaning("*", Effects(reads="all", writes="all"))
# fmt: on
