"""The omp dialect."""

from __future__ import annotations

from ir_opt.dialects.support import flow
from ir_opt.dialects.support.meanings import (
    BARRIER,
    KEEPING_BARRIER,
    KEEPS,
    REFERS,
    mentions,
)
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Asynchronous, Wait
from ir_opt.ir.operation import Operation


def _child_tasks(op: Operation) -> str:
    return "omp.task"


def _deferred_by(clause: str) -> Asynchronous:
    return Asynchronous(applies=lambda op: mentions(op, clause), queue=_child_tasks)


def _waits_for_every_child(wait: Operation) -> bool:
    """With `depend` it waits only for some."""
    return not wait.operands and not mentions(wait, "nowait")


meaning = Dialect("omp").meaning

# fmt: off
meaning("task", REFERS, Asynchronous(queue=_child_tasks))
meaning("taskloop", REFERS, flow.PARALLEL, _deferred_by("nogroup"))
meaning("target target_update target_exit_data", REFERS, _deferred_by("nowait"))
meaning("taskwait", BARRIER, Wait(applies=_waits_for_every_child, queue=_child_tasks))

meaning("map.info target_data", REFERS)
# The runtime files a mapping or a private copy under the host's address, and device memory is an integer.
meaning("target_enter_data threadprivate allocate_dir target_allocmem target_freemem", KEEPS)

meaning("parallel teams distribute simd loop_nest", REFERS, flow.PARALLEL)
meaning("wsloop loop sections workshare", BARRIER, flow.PARALLEL)
meaning("barrier flush single critical ordered ordered.region taskgroup atomic.read atomic.capture", BARRIER)
meaning("atomic.write atomic.update", KEEPING_BARRIER)
meaning("terminator", PURE, traits=Trait.TERMINATOR)
# fmt: on
