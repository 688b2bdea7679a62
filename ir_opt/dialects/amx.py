"""The amx dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, READS
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("amx").meaning

meaning("tile_load", READS)
meaning("tile_store", ACCESSES)
meaning("tile_zero tile_mulf tile_muli", PURE)
