"""Writes random programs that are valid, end, and make no memory error, whatever their arguments."""

from random import Random

from differential.generator import (
    affine,
    aliases,
    blocks,
    calls,
    compute,
    guards,
    library,
    lives,
    ownership,
    parallel,
    regions,
)
from differential.generator.model import MemRef, declared
from differential.generator.scope import PARAMETERS, Scope
from differential.generator.text import Module

__all__ = ["INPUTS", "generate"]

INPUTS = [(0, 0, 0, 0, 1), (1, 1, 1, 2, 3), (1, 0, 1, 1, 2), (0, 1, 0, 3, 0)]
"""Arguments for `@entry`: three conditions, then two sizes that also serve as trip counts."""

_SHAPES = [(4,), (4,), (2, 2), (2, 2), (2, 3), (6,), (2,), ("%n",), ("%m",), (2, "%n")]
_MAX_DEPTH = 2

# Each statement with its weight. A program has the basic ones and a few families, so that what
# stops a pass is absent from many programs and dense in the others.
_BASIC = {compute.allocate: 2, compute.show: 4, compute.elementwise: 2, compute.overwrite: 2, ownership.free: 1}
_FAMILIES = [
    {compute.elementwise: 3, compute.copy: 3, compute.accumulate: 1, compute.fill: 1, compute.two_outputs: 1},
    {compute.rearrange: 2, compute.gather: 2, compute.keep_last: 1, compute.allocate_aligned: 1},
    {lives.template: 3, compute.store: 1},
    {lives.second_life: 3, lives.last_read: 1},
    {lives.last_read: 4, lives.aligned_input: 1},
    {compute.store: 2, compute.test_element: 1, compute.allocate_on_stack: 1, compute.global_buffer: 1},
    {aliases.subview: 3, aliases.cast: 1, aliases.reshape: 2, aliases.reinterpret: 2, compute.overwrite: 2},
    {aliases.select: 4, ownership.exchange: 2, aliases.disguise: 1},
    {aliases.store_memref: 2, aliases.take_address: 2, calls.call_keeper: 1, aliases.use_escape: 5},
    {ownership.free_unless_retained: 2, ownership.free_now_or_later: 1, ownership.clone: 1, ownership.realloc: 2},
    {regions.if_: 4, regions.execute_region: 1},
    {regions.for_: 3, regions.while_: 1, regions.for_through_memory: 0.5},
    {blocks.diamond: 2, blocks.loop: 2, blocks.early_exit: 1, blocks.next_block: 2},
    {calls.call: 4},
    {regions.task: 2},
    {affine.nest: 3, affine.for_: 2, affine.if_: 2, affine.symbol_from_result: 1},
    {parallel.loop: 4},
    {library.view: 2, library.either: 1, library.write: 3, library.read: 1, lives.second_life: 2},
    {library.duplicate: 2, library.free: 1, library.keep: 2, library.write: 1, aliases.use_escape: 2},
    {guards.nested: 3},
]
_NEEDS_BLOCKS = {blocks.diamond, blocks.loop, blocks.early_exit, blocks.next_block}
_NESTS = _NEEDS_BLOCKS | {lives.template, lives.second_life, lives.last_read, calls.call, regions.task}
_NESTS |= {regions.if_, regions.execute_region, regions.for_, regions.for_through_memory, regions.while_}
_NESTS |= {affine.for_, affine.if_, affine.symbol_from_result, parallel.loop, guards.nested}
_MAY_WRITE_GLOBALS = {compute.global_buffer, aliases.store_memref, calls.call_keeper, calls.call, library.keep}


class Style:
    """The habits of one program."""

    initialize = staticmethod(compute.initialize)

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.shapes = random.sample(_SHAPES, random.randint(1, 3))
        self.reuse = random.choice([0.1, 0.4, 0.8])
        """How often a result goes into an old buffer."""
        self.curiosity = random.choice([0.2, 0.6])
        """How often a result is printed at once."""
        self.ownership_ops = random.choice([0, 0, 0.3, 1])
        """How often a free is a `bufferization.dealloc`."""
        self.leaks = random.choice([0] * 10 + [0.3, 1, 1])
        """How often a free is left out, as in the input that hoisting and promotion are made for."""
        self.alignments = random.choice([[None], [None], [64], [None, 64], [None, 16, 64, 256]])
        self.library_type = MemRef(self.shapes[0])
        self._weights = dict(_BASIC)
        for family in random.sample(_FAMILIES, random.randint(2, 5)):
            self._weights |= family
        if self.leaks:
            self._weights |= {regions.if_: 4, regions.for_: 2, blocks.diamond: 2}
        self._nestings_left = 4

    def may_write(self, statement):
        return statement in self._weights

    def statement(self, scope):
        may_nest = scope.depth < _MAX_DEPTH and self._nestings_left
        barred = (set() if scope.exit else _NEEDS_BLOCKS) if may_nest else _NESTS
        if scope.is_parallel:
            barred = barred | _MAY_WRITE_GLOBALS
        allowed = {write: weight for write, weight in self._weights.items() if write not in barred}
        (write,) = self.random.choices(list(allowed), list(allowed.values()))
        self._nestings_left -= write in _NESTS
        write(scope)


def generate(seed):
    """The text of a module. Its function `@entry` takes any of `INPUTS`."""
    module, style = Module(), Style(seed)
    scope = Scope(module, style)
    scope.exit = "func.return", []
    for _ in range(style.random.randint(5, 11)):
        style.statement(scope)
    compute.show(scope)
    regions.leave(scope, *scope.exit)
    module.add_function("@entry", declared(PARAMETERS, PARAMETERS.values()), [], scope.function_body())
    return str(module)
