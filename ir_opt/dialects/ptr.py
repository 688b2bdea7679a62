"""The ptr dialect."""

from ir_opt.dialects.support.meanings import KEEPS, READS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Effects

meaning = Dialect("ptr").meaning

meaning("to_ptr get_metadata ptr_diff", KEEPS)  # The metadata holds the allocated pointer.
meaning("from_ptr ptr_add constant type_offset", PURE)
meaning("load masked_load gather", READS)
meaning("store masked_store scatter", Effects(writes=[1], keeps=[0]))
