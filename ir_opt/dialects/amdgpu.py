"""The amdgpu dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, KEEPS, READS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Effects

meaning = Dialect("amdgpu").meaning

# fmt: off
meaning("fat_raw_buffer_cast", Effects(views=[0]))
meaning("raw_buffer_load transpose_load", READS)
meaning("raw_buffer_store raw_buffer_atomic_cmpswap raw_buffer_atomic_fadd raw_buffer_atomic_fmax "
        "raw_buffer_atomic_smax raw_buffer_atomic_umin", ACCESSES)
meaning("lds_barrier memory_counter_wait", BARRIER)
meaning("mfma scaled_mfma sparse_mfma wmma scaled_wmma", PURE)
meaning("*", KEEPS)  # `gather_to_lds` and the DMA descriptors, whose waits read counters and name no transfer.
# fmt: on
