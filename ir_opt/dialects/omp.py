"""The omp dialect."""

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
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Asynchronous, Effects, Wait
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
meaning("task", REFERS, Asynchronous(queue=_child_tasks), traits=Trait.STACK_SCOPE)
meaning("taskloop", REFERS, flow.PARALLEL, _deferred_by("nogroup"), traits=Trait.STACK_SCOPE)
meaning("target target_update target_exit_data", REFERS, _deferred_by("nowait"))
meaning("taskwait", BARRIER, Wait(applies=_waits_for_every_child, queue=_child_tasks))

meaning("map.info target_data", REFERS)
# The runtime files a mapping or a private copy under the host's address, and device memory is an integer.
meaning("target_enter_data threadprivate allocate_dir target_allocmem target_freemem", KEEPS)

meaning("parallel", REFERS, flow.PARALLEL, traits=Trait.STACK_SCOPE)
meaning("teams distribute simd loop_nest", REFERS, flow.PARALLEL)
meaning("canonical_loop masked master scan section workdistribute workshare.loop_wrapper", REFERS)
meaning("wsloop loop sections workshare", BARRIER, flow.PARALLEL)
meaning("barrier flush single critical ordered ordered.region atomic.read atomic.capture", BARRIER)
meaning("taskgroup", BARRIER, traits=Trait.STACK_SCOPE)
meaning("atomic.write atomic.update", KEEPING_BARRIER)

meaning("cancel cancellation_point critical.declare map.bounds new_cli taskyield tile unroll_heuristic", PURE)
meaning("declare_mapper declare_reduction private", PURE, traits=Trait.ISOLATED)
meaning("terminator declare_mapper.info", PURE, traits=Trait.TERMINATOR)
meaning("yield", Effects(keeps=stored_by_atomic_update), traits=Trait.TERMINATOR)
meaning("*", *UNKNOWN_CONCURRENCY)
# fmt: on
