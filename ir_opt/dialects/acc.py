"""The acc dialect."""

from __future__ import annotations

from ir_opt.dialects.support import flow
from ir_opt.dialects.support.meanings import (
    BARRIER,
    KEEPING_BARRIER,
    KEEPS,
    REFERS,
    UNKNOWN_CONCURRENCY,
    mentions,
    stored_by_atomic_update,
)
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.attributes import IntegerArrayAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Asynchronous, CurrentDevice, Effects
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS

_ASYNC_MARKS = "async", "asyncOnly", "asyncOperandsDeviceType"


def _is_async(op: Operation) -> bool:
    return any(mentions(op, mark) for mark in _ASYNC_MARKS)


def _is_async_exit(op: Operation) -> bool:
    """In generic form, only the size of the second operand group shows `async(%queue)`."""
    segments = op.prototype.attributes.get(SEGMENTS)
    return _is_async(op) or (isinstance(segments, IntegerArrayAttr) and any(segments.values[1:2]))


meaning = Dialect("acc").meaning

# No `acc.wait` counts as covering this work: it waits on the current device, which any call may have changed.
# fmt: off
meaning("parallel kernels serial", REFERS, Asynchronous(applies=_is_async), traits=Trait.STACK_SCOPE)
meaning("data kernel_environment update copyin create present nocreate deviceptr getdeviceptr use_device cache "
        "update_device private firstprivate firstprivate_map reduction copyout delete detach update_host",
        REFERS, Asynchronous(applies=_is_async))
meaning("exit_data", REFERS, Asynchronous(applies=_is_async_exit))
# The runtime files a mapping under the host's address.
meaning("enter_data attach declare_enter declare_device_resident declare_link", KEEPS)
meaning("declare declare_exit host_data", REFERS)
meaning("loop", REFERS, flow.PARALLEL, traits=Trait.STACK_SCOPE)

meaning("wait atomic.read atomic.capture", BARRIER)
meaning("init set shutdown", PURE, CurrentDevice(is_switched=True))
meaning("atomic.write atomic.update", KEEPING_BARRIER)

meaning("bounds get_extent get_lowerbound get_stride get_upperbound", PURE)
meaning("routine global_ctor global_dtor", PURE, traits=Trait.ISOLATED)
meaning("private.recipe firstprivate.recipe reduction.recipe", PURE, traits=Trait.ISOLATED | Trait.STACK_SCOPE)
meaning("terminator", PURE, traits=Trait.TERMINATOR)
meaning("yield", Effects(keeps=stored_by_atomic_update), traits=Trait.TERMINATOR)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
