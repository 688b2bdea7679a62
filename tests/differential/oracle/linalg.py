"""Structured ops. Each runs as the loop nest that it lowers to, so that overlapping operands show."""

from itertools import product, repeat

from differential.oracle.machine import Semantics
from differential.oracle.memory import Fault
from differential.oracle.scalars import add, multiply, subtract

OPS = Semantics()

_ELEMENTWISE = {"linalg.copy": lambda a: a, "linalg.add": add, "linalg.sub": subtract, "linalg.mul": multiply}


def _run_loops(machine, views, maps, body, outputs=1):
    """A map gives the loop that runs over each dimension of its view; `body` gives the new outputs."""
    bounds = {}
    for view, loops in zip(views, maps, strict=True):
        for loop, size in zip(loops, view.sizes, strict=True):
            if bounds.setdefault(loop, size) != size:
                raise Fault("the operands' shapes disagree")
    if not all(bounds.values()):
        return
    operands = [(view.allocation.cells, view.position, loops) for view, loops in zip(views, maps, strict=True)]
    for point in product(*(range(bounds[loop]) for loop in sorted(bounds))):
        machine.values["loop indices"] = point
        places = [(cells, position(map(point.__getitem__, loops))) for cells, position, loops in operands]
        results = body([cells[position] for cells, position in places])
        for (cells, position), value in zip(places[-outputs:], results, strict=True):
            cells[position] = value


def _identities(views):
    return [range(len(view.sizes)) for view in views]


@OPS("linalg.fill")
def _fill(machine, op, value, view):
    view.write(repeat(value))


def _indexing_maps(op):
    return [[result.dimension for result in map.results] for map in op.attributes["indexing_maps"]]


@OPS("linalg.generic")
def _generic(machine, op, *views):
    maps = machine.program.once(_indexing_maps, op)
    _run_loops(machine, views, maps, lambda elements: machine.enter(op.regions[0], elements), len(op.group("outputs")))


@OPS("linalg.index")
def _index(machine, op):
    return [machine.values["loop indices"][op.attributes["dim"].value]]


@OPS(" ".join(_ELEMENTWISE))
def _elementwise(machine, op, *views):
    _run_loops(machine, views, _identities(views), lambda elements: [_ELEMENTWISE[op.name](*elements[:-1])])


@OPS("linalg.map")
def _map(machine, op, *views):
    _run_loops(machine, views, _identities(views), lambda elements: machine.enter(op.regions[0], elements))


@OPS("linalg.transpose")
def _transpose(machine, op, *views):
    _run_loops(machine, views, [(1, 0), (0, 1)], lambda elements: elements[:1])


@OPS("linalg.broadcast")
def _broadcast(machine, op, *views):
    (added,) = op.attributes["dimensions"].values
    _run_loops(machine, views, [(1 - added,), (0, 1)], lambda elements: elements[:1])


@OPS("linalg.matmul")
def _matmul(machine, op, *views):
    _run_loops(machine, views, [(0, 2), (2, 1), (0, 1)], lambda e: [add(e[2], multiply(e[0], e[1]))])
