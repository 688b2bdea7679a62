"""The amdgpu dialect."""

from ir_opt.dialects.support.meanings import BARRIER, KEEPS, READS, UNKNOWN_CONCURRENCY, stores_elements
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Effects

meaning = Dialect("amdgpu").meaning

# fmt: off
meaning("fat_raw_buffer_cast", Effects(views=[0]))
meaning("raw_buffer_load transpose_load", READS)
meaning("raw_buffer_store", stores_elements(value=0, base=1))
meaning("lds_barrier memory_counter_wait raw_buffer_atomic_cmpswap raw_buffer_atomic_fadd raw_buffer_atomic_fmax "
        "raw_buffer_atomic_smax raw_buffer_atomic_umin", BARRIER)
meaning("mfma scaled_mfma sparse_mfma wmma scaled_wmma ext_packed_fp8 packed_scaled_trunc packed_stoch_round_fp8 "
        "packed_trunc_2xfp8 permlane_swap scaled_ext_packed scaled_ext_packed_matrix sched_barrier swizzle_bitmode",
        PURE)
meaning("dpp", KEEPS)  # It may hand an address to other lanes.
# The waits for these transfers read counters, and name no transfer.
meaning("gather_to_lds make_dma_base make_dma_descriptor make_gather_dma_base make_gather_dma_descriptor "
        "tensor_load_to_lds tensor_store_from_lds", KEEPS)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
