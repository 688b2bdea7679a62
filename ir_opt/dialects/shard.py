"""The shard dialect."""

from ir_opt.dialects.support.meanings import REFERS, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("shard").meaning

# fmt: off
meaning("all_gather all_reduce all_slice all_to_all broadcast gather recv reduce reduce_scatter scatter send shard "
        "shift update_halo", REFERS)
meaning("get_sharding grid grid_shape neighbors_linear_indices process_linear_index process_multi_index shard_shape "
        "sharding", PURE)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
