"""The ops of the arm_sme dialect that take memrefs or pointers."""

from ir_opt.dialects.support.meanings import ACCESSES, READS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("arm_sme").meaning

meaning("tile_load load_tile_slice", READS)
meaning("tile_store store_tile_slice", ACCESSES)
meaning("intr.str", ACCESSES)
for size in "bhwdq":
    meaning(f"intr.ld1{size}.horiz intr.ld1{size}.vert", READS)
    meaning(f"intr.st1{size}.horiz intr.st1{size}.vert", ACCESSES)
