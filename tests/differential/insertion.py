"""Takes frees out of a program, has them inserted again, and looks for faults and leaks."""

import re
from random import Random

from differential.check import Mismatch, snapshot
from differential.generator import INPUTS
from differential.oracle import Fault, execute
from ir_opt import MLIRError, Module
from ir_opt.analysis.find_functions import functions
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.lifetime.ownership import Ownerships
from ir_opt.ir.rewriter import clone_operation
from ir_opt.passes.base import PassContext
from ir_opt.passes.frees.insert import InsertDeallocations
from ir_opt.rewrite.maker import Maker

INSERT = "insert-deallocations"
ALL_FREED = "freed all that does not escape"
SHARES = {"all": 1.0, "half": 0.5}
"""How many of the frees go."""


def _callee(op):
    symbol = op.attributes.get({"func.call": "callee", "func.constant": "value"}.get(op.name))
    return symbol and symbol.path[0]


def stripped(module, share, seed):
    """A copy. A flag that a free gave becomes false, so the program only leaks more."""
    module, random = Module(clone_operation(module.operation)), Random(seed)
    for op in list(module.operation.walk()):
        if (op.name.endswith(".dealloc") or _callee(op) == "random_free") and random.random() < share:
            for flag in op.results:
                flag.replace_all_uses_with(Maker.before(op).value(False))
            op.erase()
    return module


def insert(module):
    """Returns the warnings."""
    context, warnings = PassContext(), []
    context.report = warnings.append
    InsertDeallocations().run_on_module(module.operation, context)
    module.operation.verify()
    return warnings


class Leaky:
    """A program that lacks frees. Raises `Fault` or `MLIRError` if it is wrong in another way."""

    def __init__(self, module):
        self._module = module
        self._outcomes = list(execute(module.operation, INPUTS))

    def check(self, name=INSERT):
        """Returns the verdict on a run that kept its promises. Raises `Mismatch`."""
        module = Module(clone_operation(self._module.operation))
        try:
            return self._check(module)
        except MLIRError as error:
            raise Mismatch("error", error) from error
        except Mismatch as mismatch:
            mismatch.after = module
            raise

    def _check(self, module):
        symbols = _symbols(module)
        makers = {op.position: op for op in module.operation.walk() if op.results or op.name == "func.return"}
        escaping = [value.defining_op for value in _escaping(module)]
        warned = [makers[warning.position] for warning in insert(module)]
        leaked = self._leaks(module) - _made_by(escaping, symbols)
        unwarned = leaked - _made_by(warned, symbols)
        if unwarned and (silent := unwarned - _made_by(_undecided(self._module), _symbols(self._module))):
            raise Mismatch("leak with no warning", ", ".join(sorted(silent)))
        before = snapshot(module)
        insert(module)
        if snapshot(module) != before:
            raise Mismatch("not finished", "a second run changes the program again")
        if unwarned:
            return "trusted frees that cannot be checked"
        return "left some, with a warning" if leaked else ALL_FREED

    def _leaks(self, module):
        """The names of the buffers that leak in any run."""
        outcomes, leaked = execute(module.operation, INPUTS), set()
        for arguments, before in zip(INPUTS, self._outcomes, strict=True):
            try:
                after = next(outcomes)
            except Fault as fault:
                place = f", in {str(fault.op).splitlines()[0].strip()}" if fault.op else ""
                raise Mismatch(str(fault), f"with arguments {arguments}{place}") from fault
            if after.output != before.output:
                raise Mismatch("other output", f"with arguments {arguments}, {before.output} became {after.output}")
            leaked.update(_stem(name) for name in +after.leaked_bytes)
        return leaked


def _symbols(module):
    return {op.symbol_name: op for op in module.operation.regions[0].blocks[0]}


def _escaping(module):
    analyses = ModuleAnalyses()
    nodes = (node for function in functions(module.operation) for node in analyses.of(function).aliases.escaping)
    return [node for node in nodes if getattr(node, "defining_op", None)]


def _undecided(module):
    """The ops whose buffers may have all their frees, for all that the checker can tell."""
    analyses, found = ModuleAnalyses(), []
    ownerships = Ownerships(analyses.of)
    recursive = {name for name, function in _symbols(module).items() if name in map(_callee, function.walk())}
    for function in functions(module.operation):
        if analyses.of(function).aliases.freed:
            ownership = ownerships.of(function)
            found += [op for op in function.walk() if op.name == "func.call_indirect" or _callee(op) in recursive]
            found += [value.defining_op for value in ownership.unfollowed] if ownership.is_complete else function.walk()
    return [op for op in found if op]


def _stem(name):
    """The pass numbers the results of an op that gets a flag, and gives no name to a copy."""
    return re.match(r"[^#]*", name or "a copy")[0]


def _made_by(ops, symbols):
    """The names of the buffers that some ops may make or return, themselves or in the functions that they call."""
    ops, names = list(dict.fromkeys(ops)), set()
    seen = set(ops)
    for op in ops:
        names.update(_stem(result.name) for result in op.results)
        pointer = op.operands[0].defining_op if op.name == "func.call_indirect" else op
        if (
            function := op.parent if op.name == "func.return" else symbols.get(_callee(pointer))
        ) and function not in seen:
            seen.add(function)
            ops += function.walk()
    return names
