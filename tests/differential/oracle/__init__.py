"""An interpreter that notices every memory error.

It knows each op by its name, and asks no interface or analysis, so it cannot share their mistakes.
"""

from differential.oracle import affine, buffers, control, linalg, parallel, scalars, vectors, views
from differential.oracle.machine import Machine, Outcome, Program
from differential.oracle.memory import Fault

__all__ = ["Fault", "Outcome", "execute"]

_SEMANTICS = affine.OPS | buffers.OPS | control.OPS | linalg.OPS | parallel.OPS | scalars.OPS | vectors.OPS | views.OPS


def execute(module, inputs=((),), entry="entry"):
    """Yields the outcome of calling `entry` with each tuple of arguments, in a fresh machine. Raises `Fault`."""
    program = Program(module, _SEMANTICS)
    for arguments in inputs:
        yield Machine(program).run(entry, arguments)
