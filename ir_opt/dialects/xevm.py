"""The xevm dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, READS, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("xevm").meaning

meaning("blockload blockload2d blockprefetch2d prefetch", READS)
meaning("blockstore blockstore2d", ACCESSES)
meaning("memfence", BARRIER)
meaning("mma lane_id subgroup_id subgroup_size", PURE)
for axis in "xyz":
    meaning(f"group_count.{axis} group_id.{axis} local_id.{axis} local_size.{axis}", PURE)
meaning("*", *UNKNOWN_CONCURRENCY)
