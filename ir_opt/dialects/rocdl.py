"""The rocdl dialect."""

from ir_opt.dialects.support.meanings import UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("rocdl").meaning

for axis in "xyz":
    meaning(f"workitem.id.{axis} workgroup.id.{axis} workgroup.dim.{axis} cluster.id.{axis} grid.dim.{axis}", PURE)
# Besides its barriers, it has transfers to and from LDS whose waits read counters and name no transfer.
meaning("*", *UNKNOWN_CONCURRENCY)
