"""The nvvm dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, READS, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("nvvm").meaning

meaning("ldmatrix wmma.load", READS)
meaning("stmatrix wmma.store", ACCESSES)
meaning("mma.sync mma.sp.sync mma.block_scale mma.sp.block_scale wmma.mma", PURE)
for register in "laneid warpid warpsize".split():
    meaning(f"read.ptx.sreg.{register}", PURE)
for register in "tid ntid ctaid nctaid clusterid nclusterid cluster.ctaid cluster.nctaid".split():
    meaning(" ".join(f"read.ptx.sreg.{register}.{axis}" for axis in "xyz"), PURE)
# Most of the rest synchronize, or start work whose wait counts groups and names no transfer.
meaning("*", *UNKNOWN_CONCURRENCY)
