"""The loops and subscripts that the names of contractions, convolutions and poolings stand for."""

from __future__ import annotations

import re

from ir_opt.ir.affine import AffineExpr, AffineMapAttr, linear_expression
from ir_opt.ir.attributes import ElementsAttr
from ir_opt.ir.prototype import Prototype

# The loops, outermost first, and then each operand's subscripts. A loop that the output lacks is a reduction.
# A capital runs over a window. In the first operand, `H` stands for `h * stride + H * dilation`.
_ROWS = {
    "dot": "k: k,k,",
    "matvec": "mk: mk,k,m",
    "vecmat": "nk: k,kn,n",
    "matmul": "mnk: mk,kn,mn",
    "matmul_transpose_a": "mnk: km,kn,mn",
    "matmul_transpose_b": "mnk: mk,nk,mn",
    "mmt4d": "mnkxyz: mkxz,nkyz,mnxy",
    "batch_matvec": "bmk: bmk,bk,bm",
    "batch_vecmat": "bnk: bk,bkn,bn",
    "batch_matmul": "bmnk: bmk,bkn,bmn",
    "batch_matmul_transpose_a": "bmnk: bkm,bkn,bmn",
    "batch_matmul_transpose_b": "bmnk: bmk,bnk,bmn",
    "batch_mmt4d": "bmnkxyz: bmkxz,bnkyz,bmnxy",
    "batch_reduce_matmul": "bmnk: bmk,bkn,mn",
    "conv_1d": "wW: W,W,w",
    "conv_2d": "hwHW: HW,HW,hw",
    "conv_3d": "dhwDHW: DHW,DHW,dhw",
    "conv_1d_ncw_fcw": "nfwcW: ncW,fcW,nfw",
    "conv_1d_nwc_wcf": "nwfWc: nWc,Wcf,nwf",
    "conv_2d_nchw_fchw": "nfhwcHW: ncHW,fcHW,nfhw",
    "conv_2d_ngchw_fgchw": "ngfhwcHW: ngcHW,fgcHW,ngfhw",
    "conv_2d_ngchw_gfchw": "ngfhwcHW: ngcHW,gfcHW,ngfhw",
    "conv_2d_nhwc_fhwc": "nhwfHWc: nHWc,fHWc,nhwf",
    "conv_2d_nhwc_hwcf": "nhwfHWc: nHWc,HWcf,nhwf",
    "conv_2d_nhwgc_gfhwc": "nhwgfHWc: nHWgc,gfHWc,nhwgf",
    "conv_3d_ncdhw_fcdhw": "nfdhwcDHW: ncDHW,fcDHW,nfdhw",
    "conv_3d_ndhwc_dhwcf": "ndhwfDHWc: nDHWc,DHWcf,ndhwf",
    "depthwise_conv_1d_ncw_cw": "nwcW: ncW,cW,ncw",
    "depthwise_conv_1d_nwc_wc": "nwcW: nWc,Wc,nwc",
    "depthwise_conv_1d_nwc_wcm": "nwcmW: nWc,Wcm,nwcm",
    "depthwise_conv_2d_nchw_chw": "nhwcHW: ncHW,cHW,nchw",
    "depthwise_conv_2d_nhwc_hwc": "nhwcHW: nHWc,HWc,nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nhwcmHW: nHWc,HWcm,nhwcm",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc: ncDHW,cDHW,ncdhw",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc: nDHWc,DHWc,ndhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc: nDHWc,DHWcm,ndhwcm",
    "pooling_ncw": "ncwW: ncW,W,ncw",
    "pooling_nwc": "nwcW: nWc,W,nwc",
    "pooling_nchw": "nchwHW: ncHW,HW,nchw",
    "pooling_nhwc": "nhwcHW: nHWc,HW,nhwc",
    "pooling_ndhwc": "ndhwcDHW: nDHWc,DHW,ndhwc",
}
_ARITHMETIC = re.compile(r"^linalg\.(quantized_)?|_(q|sum|max|min|unsigned)(?=_|$)")
"""The parts of a name that leave the subscripts as they are."""


def letters_of(name: str) -> tuple[str, list[str]]:
    """The loops of a row, and the subscripts of each operand."""
    loops, operands = _ROWS[name].split(": ")
    return loops, operands.split(",")


def named_maps(op: Prototype) -> list[AffineMapAttr] | None:
    """None if its strides or dilations cannot be read."""
    loops, (image, kernel, output) = letters_of(_ARITHMETIC.sub("", op.definition.name))
    window = [letter for letter in image if letter.isupper()]
    strides, dilations = _factors(op, "strides", len(window)), _factors(op, "dilations", len(window))
    if strides is None or dilations is None:
        return None
    plain = {letter: linear_expression(0, {loop: 1}) for loop, letter in enumerate(loops)}
    sliding = {
        letter: linear_expression(0, {loops.index(letter.lower()): stride, loops.index(letter): dilation})
        for letter, stride, dilation in zip(window, strides, dilations, strict=True)
    }

    def map_of(letters: str, meanings: dict[str, AffineExpr] = plain) -> AffineMapAttr:
        return AffineMapAttr(len(loops), 0, [meanings[letter] for letter in letters])

    zero_points = [map_of("")] * (len(op.operand_types) - 3)
    return [map_of(image, plain | sliding), map_of(kernel), *zero_points, map_of(output)]


def _factors(op: Prototype, name: str, count: int) -> list[int] | None:
    written = op.attributes.get(name) if name in op.definition.properties else None
    if written is None:
        return [1] * count
    literal = "".join(str(written.literal).split()) if isinstance(written, ElementsAttr) else ""
    if splat := re.fullmatch(r"dense<([1-9]\d{0,17})>", literal):
        return [int(splat[1])] * count
    listed = re.fullmatch(r"dense<\[([1-9]\d{0,17}(?:,[1-9]\d{0,17})*)\]>", literal)
    factors = [int(factor) for factor in listed[1].split(",")] if listed else []
    return factors if len(factors) == count else None
