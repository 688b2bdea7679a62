"""The xegpu dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, READS, REFERS, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("xegpu").meaning

meaning("create_nd_tdesc create_tdesc create_mem_desc update_nd_offset update_offset", REFERS)
meaning("load load_nd load_matrix prefetch prefetch_nd", READS)
meaning("store store_nd store_matrix", ACCESSES)
meaning("nbarrier_arrive nbarrier_wait fence atomic_rmw", BARRIER)
meaning("dpas convert_layout alloc_nbarrier init_nbarrier", PURE)
meaning("*", *UNKNOWN_CONCURRENCY)
