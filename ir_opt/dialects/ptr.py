"""The ptr dialect."""

from ir_opt.dialects.support.meanings import KEEPS, READS, is_atomic_or_volatile
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Effects

meaning = Dialect("ptr").meaning

meaning("to_ptr get_metadata ptr_diff", KEEPS)  # The metadata holds the allocated pointer.
meaning("from_ptr ptr_add constant type_offset", PURE)
meaning("load", Effects(reads="all", barrier=is_atomic_or_volatile))
meaning("store", Effects(writes=[1], keeps=[0], barrier=is_atomic_or_volatile))
meaning("masked_load gather", READS)
meaning("masked_store scatter", Effects(writes=[1], keeps=[0]))
