"""The ops of the arm_sme dialect that take memrefs."""

from ir_opt.dialects.support.meanings import ACCESSES, READS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("arm_sme").meaning

meaning("tile_load load_tile_slice", READS)
meaning("tile_store store_tile_slice", ACCESSES)
