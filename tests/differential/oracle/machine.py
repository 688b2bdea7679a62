"""Steps through blocks and calls. The other files say what each op does."""

from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from differential.oracle.memory import POISON, Fault, Memory

MAX_BLOCKS = 100_000


class Outcome(NamedTuple):
    output: list[int]
    peak_bytes: int
    """The most that is taken from the heap at once, with the padding for alignment."""
    peak_buffer_bytes: int
    """The most that buffers on the heap and the stack hold at once, without padding."""
    leaked_bytes: Counter[str]
    """By the name of the allocation."""
    freed_names: set[str]


class Semantics(dict):
    """Maps an op's name to `function(machine, op, *operands)`, which returns its results, if any.

    A branch returns the block that it jumps to and its arguments.
    """

    def __call__(self, names):
        def define(function):
            self.update(dict.fromkeys(names.split(), function))
            return function

        return define


def defined(value):
    if value is POISON:
        raise Fault("use of an uninitialized value")
    return value


class Program:
    """What all runs of one module share."""

    def __init__(self, module, semantics):
        self.symbols = {op.attributes["sym_name"].value: op for op in module.regions[0].blocks[0]}
        self._semantics = semantics
        self._steps = {}
        self._facts = {}

    def steps(self, block):
        if block not in self._steps:
            self._steps[block] = [(self._semantics[op.name], op, tuple(op.operands), tuple(op.results)) for op in block]
        return self._steps[block]

    def once(self, *call):
        """The result of a function and its arguments that is the same in every run."""
        if call not in self._facts:
            self._facts[call] = call[0](*call[1:])
        return self._facts[call]


class Machine:
    def __init__(self, program):
        self.program = program
        self.memory = Memory()
        self.output = []
        self.globals = {}
        self.kept = {}
        """By key, what the library holds on to."""
        self.values = {}
        self.stack = []
        """The stack allocations of the innermost scope."""
        self.pending_tasks = 0
        self._blocks_run = 0

    def run(self, name, arguments):
        try:
            self.call(self.program.symbols[name].regions[0], arguments, {})
        except RecursionError:
            raise Fault("the program does not end") from None
        if self.pending_tasks:
            raise Fault("a task was never awaited")
        memory = self.memory
        return Outcome(self.output, memory.peak_bytes, memory.peak_buffer_bytes, memory.heap_bytes, memory.freed_names)

    def call(self, region, arguments, values):
        """Runs a region in a frame of its own, which starts with `values`."""
        caller, self.values = self.values, values
        with self.stack_scope():
            results = self.enter(region, arguments)
        self.values = caller
        return results

    @contextmanager
    def stack_scope(self):
        outer, self.stack = self.stack, []
        yield
        for allocation in self.stack:
            self.memory.release(allocation)
        self.stack = outer

    def enter(self, region, arguments=()):
        """Returns the operands of the terminator that leaves the region."""
        block, values = region.blocks[0], self.values
        while True:
            self._blocks_run += 1
            if self._blocks_run > MAX_BLOCKS:
                raise Fault("the program does not end")
            values.update(zip(block.arguments, arguments, strict=True))
            if block.last is None:  # The terminator of a parallel loop may be left out.
                return ()
            try:
                for perform, op, operands, defines in self.program.steps(block):
                    results = perform(self, op, *map(values.__getitem__, operands))
                    if defines:
                        values.update(zip(defines, results, strict=True))
            except Fault as fault:
                fault.op = fault.op or op
                raise
            if not op.successors:
                return results
            block, arguments = results

    def group(self, op, name):
        return [self.values[operand] for operand in op.group(name)]
