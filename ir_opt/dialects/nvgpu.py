"""The nvgpu dialect."""

from __future__ import annotations

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, KEEPS, READS, UNKNOWN_CONCURRENCY, mentions
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Asynchronous, Wait
from ir_opt.ir.operation import Operation


def _waits_for_its_group(wait: Operation) -> bool:
    """`numGroups` lets the latest groups run on, and a copy that is in no group is not waited for."""
    makers = [value.defining_op for value in wait.operands]
    is_group = all(maker and maker.name == "nvgpu.device_async_create_group" for maker in makers)
    return is_group and not mentions(wait, "numGroups")


meaning = Dialect("nvgpu").meaning

# fmt: off
meaning("device_async_copy", ACCESSES, Asynchronous())
meaning("device_async_create_group", PURE, Asynchronous(after="all"))
meaning("device_async_wait", PURE, Wait(applies=_waits_for_its_group, tokens="all"))
meaning("ldmatrix", READS)
meaning("warpgroup.mma.store", ACCESSES)
meaning("mma.sync mma.sp.sync rcp", PURE)
meaning("mbarrier.arrive mbarrier.arrive.expect_tx mbarrier.arrive.nocomplete mbarrier.test.wait "
        "mbarrier.try_wait.parity", BARRIER)
# The work of TMA and warpgroup ops ends with a barrier's phase.
meaning("mbarrier.create mbarrier.get mbarrier.init tma.async.load tma.async.store tma.create.descriptor "
        "tma.fence.descriptor tma.prefetch.descriptor warpgroup.generate.descriptor warpgroup.mma "
        "warpgroup.mma.init.accumulator", KEEPS)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
