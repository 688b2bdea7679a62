"""Vector transfers, which ir-opt keeps as text. A vector is a tuple of its lanes, in row-major order."""

import re
from itertools import product

from differential.oracle.affine import compiled
from differential.oracle.machine import Semantics

OPS = Semantics()


def _lanes(op):
    shape = re.findall(r"(\d+)x", re.search(r"vector<(.*?)>", str(op))[1])
    return list(product(*(range(int(size)) for size in shape)))


def _transfer(op, rank):
    """How far each lane is from the first in each dimension, and the dimensions that it may run out of."""
    text, lanes = str(op), _lanes(op)
    map = re.search(r"affine_map<.*?->.*?>", text)
    # Numbered from 1, since 0 stands for a broadcast.
    along = compiled(map[0])(*range(1, rank + 1)) if map else range(rank - len(lanes[0]) + 1, rank + 1)
    promises = re.findall("true|false", text) or ["false"] * len(along)
    steps = [[dict(zip(along, lane, strict=True)).get(d + 1, 0) for d in range(rank)] for lane in lanes]
    return steps, [d - 1 for d, promise in zip(along, promises, strict=True) if d and promise == "false"]


def _elements(machine, op, view, first):
    """The subscripts of each lane, or None for one that is masked."""
    steps, masked = machine.program.once(_transfer, op, len(view.sizes))
    for step in steps:
        indices = [start + distance for start, distance in zip(first, step, strict=True)]
        yield None if any(indices[d] >= view.sizes[d] for d in masked) else indices


@OPS("vector.transfer_read")
def _read(machine, op, view, *operands):
    *first, padding = operands
    return [tuple(padding if at is None else view.load(at) for at in _elements(machine, op, view, first))]


@OPS("vector.transfer_write")
def _write(machine, op, vector, view, *first):
    for at, value in zip(_elements(machine, op, view, first), vector, strict=True):
        if at is not None:
            view.store(at, value)


@OPS("vector.broadcast")
def _broadcast(machine, op, scalar):
    return [(scalar,) * len(machine.program.once(_lanes, op))]
