"""Which functions call which.

Model: a function may call each function that it names. Code that we cannot see (an indirect call, an external
function, an undeclared op) may call each function whose address is taken anywhere.
Invariant: a function that is not `recursive` never runs inside itself.
Not tried: external code that calls back a public function by its name.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property

from ir_opt.analysis.flow.graphs import nodes_on_cycles, reverse_postorder
from ir_opt.ir.effects import calls_declared_function, effects_of, has_timing
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import FunctionType, Type

_UNSEEN_CODE = "unseen code"


class CallGraph:
    def __init__(self, functions: Iterable[Operation], callee: Callable[[Operation], Operation | None]) -> None:
        """`callee` finds the function with a body that an op names."""
        self.callees: dict[Operation, list[Operation]] = {function: [] for function in functions}
        """For each of the functions, those of them that it names."""
        self.mentions: defaultdict[Operation, dict[Operation, Operation]] = defaultdict(dict)
        """For a function, each op that names it, with the function that the op is in."""
        self.pointed_to: defaultdict[Type, dict[Operation | None, None]] = defaultdict(dict)
        """The functions that an indirect call of each type may reach. None is one with no body."""
        self._running_unseen_code: set[Operation] = set()
        for function in self.callees:
            for op in function.walk():
                self._add(op, function, None if op is function else callee(op))
        self.callees_first = reverse_postorder(reversed(self.callees), self.callees.__getitem__)[::-1]

    def _add(self, op: Operation, caller: Operation, named: Operation | None) -> None:
        gives_function = len(op.results) == 1 and isinstance(op.result.type, FunctionType)
        if gives_function and not op.operands and not op.implements(Call):
            self.pointed_to[op.result.type][named] = None
        if named:
            self.mentions[named][op] = caller
        if named and named in self.callees:
            self.callees[caller].append(named)
        elif op.implements(Call) or effects_of(op) is None:
            self._running_unseen_code.add(caller)

    @cached_property
    def recursive(self) -> Collection[Hashable]:
        edges: dict[Hashable, list[Hashable]] = {caller: [*named] for caller, named in self.callees.items()}
        for caller in self._running_unseen_code:
            edges[caller].append(_UNSEEN_CODE)
        edges[_UNSEEN_CODE] = [f for f in self.callees if not all(op.implements(Call) for op in self.mentions[f])]
        return nodes_on_cycles(edges, edges.__getitem__)


def is_plain_call(op: Operation) -> bool:
    """It runs the body of its callee, and its results are those that the body returns."""
    return op.implements(Call) and not (has_timing(op.prototype.definition) or calls_declared_function(op))
