"""Which functions may call themselves.

Model: a function may call each function that it names. Code that we cannot see (an indirect call, an external
function, an undeclared op) may call each function whose address is taken anywhere.
Invariant: a function that is not found never runs inside itself.
Not tried: external code that calls back a public function by its name.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.flow.graphs import nodes_on_cycles
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import SymbolTables

_UNSEEN_CODE = "unseen code"


def recursive_functions(root: Operation) -> set[Hashable]:
    bodies, symbols = dict.fromkeys(functions(root)), SymbolTables()
    callees: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    for function in bodies:
        for op in function.walk():
            path = Call.callee(op) if op is not function else ()
            named, call = symbols.resolve(op, path) if path else None, op.interface(Call)
            if named in bodies:
                callees[function].append(named)
                if not call:
                    callees[_UNSEEN_CODE].append(named)
            elif call or effects_of(op) is None:
                callees[function].append(_UNSEEN_CODE)
    return nodes_on_cycles(list[Hashable](bodies), callees.__getitem__)
