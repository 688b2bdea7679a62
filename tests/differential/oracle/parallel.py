"""Parallel loops. The iterations run in turn, and it is a fault if one writes an element that another uses."""

from itertools import product

from differential.oracle.affine import require_symbols
from differential.oracle.machine import Semantics
from differential.oracle.memory import Fault
from differential.oracle.scalars import add

OPS = Semantics()


class _SharedCells:
    """Stands in for the cells of an allocation that is older than the loop."""

    def __init__(self, cells, started):
        self.cells, self._started = cells, started
        self._first_user, self._writer = {}, {}

    def _check(self, earlier_iteration):
        if earlier_iteration not in (None, len(self._started)):
            raise Fault("race between the iterations of a parallel loop")

    def __getitem__(self, position):
        self._check(self._writer.get(position))
        self._first_user.setdefault(position, len(self._started))
        return self.cells[position]

    def __setitem__(self, position, value):
        self._check(self._first_user.setdefault(position, len(self._started)))
        self._writer[position] = len(self._started)
        self.cells[position] = value


def _require_terminators(op, *names):
    """ir-opt's verifier does not, and reducing a program may have erased one."""
    for region in op.regions:
        last = region.blocks[0].last
        if last is None or last.name not in names:
            raise Fault("a reduction has no terminator")


def _iterate(machine, op, ranges):
    """What each iteration yields."""
    if op.results:
        _require_terminators(op, "scf.reduce", "affine.yield")
        _require_terminators(op.regions[0].blocks[0].last, "scf.reduce.return")
    started, yielded = [], []
    shared = [allocation for allocation in machine.memory.by_address.values() if allocation.is_live]
    for allocation in shared:
        allocation.storage = _SharedCells(allocation.storage, started)
    for point in product(*ranges):
        started.append(point)
        with machine.stack_scope():
            yielded.append(machine.enter(op.regions[0], point))
    for allocation in shared:
        allocation.storage = allocation.storage.cells
    return yielded


@OPS("scf.parallel")
def _parallel(machine, op, *operands):
    body = op.regions[0].blocks[0]
    rank = len(body.arguments)
    lower, upper, steps = (operands[n * rank : (n + 1) * rank] for n in range(3))
    totals = operands[3 * rank :]
    for values in _iterate(machine, op, map(range, lower, upper, steps)):
        if totals:
            combiners = zip(body.last.regions, totals, values, strict=True)
            totals = [machine.enter(combiner, pair)[0] for combiner, *pair in combiners]
    return totals


@OPS("scf.forall")
def _forall(machine, op, *extents):
    """Only from zero, and with a value for each extent."""
    _iterate(machine, op, map(range, extents))


@OPS("affine.parallel")
def _affine_parallel(machine, op, *extents):
    """Only from zero, with a symbol for each extent, and reducing by "addi"."""
    require_symbols(op.operands)
    totals = [0] * len(op.results)
    for values in _iterate(machine, op, map(range, extents)):
        if totals:
            totals = list(map(add, totals, values))
    return totals
