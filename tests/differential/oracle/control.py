"""Branches, loops, calls and tasks."""

from differential.oracle.library import FUNCTIONS
from differential.oracle.machine import Semantics, defined

OPS = Semantics()


@OPS("func.return scf.yield scf.condition linalg.yield async.yield memref.alloca_scope.return")
@OPS("affine.yield scf.reduce scf.reduce.return scf.forall.in_parallel")
def _leave(machine, op, *values):
    return values


@OPS("cf.br")
def _jump(machine, op, *arguments):
    return op.successors[0], arguments


@OPS("cf.cond_br")
def _branch(machine, op, condition, *arguments):
    split = len(op.successors[0].arguments)
    return (op.successors[0], arguments[:split]) if defined(condition) else (op.successors[1], arguments[split:])


@OPS("scf.if")
def _if(machine, op, condition):
    region = op.regions[0 if defined(condition) else 1]
    return machine.enter(region) if region.blocks else ()


@OPS("scf.for")
def _for(machine, op, lower, upper, step, *carried):
    for counter in range(lower, upper, step):
        carried = machine.enter(op.regions[0], (counter, *carried))
    return carried


@OPS("scf.while")
def _while(machine, op, *carried):
    while True:
        condition, *carried = machine.enter(op.regions[0], carried)
        if not defined(condition):
            return carried
        carried = machine.enter(op.regions[1], carried)


@OPS("scf.execute_region")
def _execute_region(machine, op):
    return machine.enter(op.regions[0])


@OPS("memref.alloca_scope")
def _alloca_scope(machine, op):
    with machine.stack_scope():
        return machine.enter(op.regions[0])


@OPS("func.constant")
def _function(machine, op):
    return op.attributes["value"].path


@OPS("func.call")
def _call(machine, op, *arguments):
    return _call_by_name(machine, op, *op.attributes["callee"].path, *arguments)


@OPS("func.call_indirect")
def _call_by_name(machine, op, name, *arguments):
    if name in FUNCTIONS:
        return FUNCTIONS[name](machine, op, *arguments)
    return machine.call(machine.program.symbols[name].regions[0], arguments, {})


@OPS("async.execute")
def _launch(machine, op, *dependencies):
    """A task runs as late as it may. Its token, like a group, is a list of the work to wait for."""
    captured = dict(machine.values)
    machine.pending_tasks += 1

    def task():
        for token in dependencies:
            _await(machine, op, token)
        machine.call(op.regions[0], (), captured)
        machine.pending_tasks -= 1

    return [[task]]


@OPS("async.await async.await_all")
def _await(machine, op, work):
    while work:
        work.pop(0)()


@OPS("async.create_group")
def _create_group(machine, op, size):
    return [[]]


@OPS("async.add_to_group")
def _add_to_group(machine, op, token, group):
    group.append(lambda: _await(machine, op, token))
    return [len(group) - 1]
