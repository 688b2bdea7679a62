"""Writes random tensor programs: chains of structured ops on small buffers of floats, as bufferization leaves them.

`@entry` fills some buffers with noise, hands them to `@kernel`, and prints their bits. Every value that the kernel
computes flows into what is printed, so a wrong or uninitialized element shows. Every buffer that a statement leaves
behind is initialized in full, so the next may pick any.
"""

from random import Random

from differential.generator.model import declared
from differential.generator.scope import PARAMETERS
from differential.generator.text import Module, braced
from differential.tensors import arithmetic, control, movement
from differential.tensors.block import Block, Function

__all__ = ["Style", "generate"]

# Each statement with its weight. A program has the basic ones and a few families.
_BASIC = {arithmetic.elementwise: 4, arithmetic.reduce: 1, movement.copy: 1, movement.output: 0.5, arithmetic.aside: 1}
_FAMILIES = [
    {arithmetic.elementwise: 8, arithmetic.normalize: 2, arithmetic.branches: 2},
    {arithmetic.contract: 4, arithmetic.branches: 1, movement.transpose: 1},
    {arithmetic.convolve: 5, movement.pad: 1, movement.concatenate: 1},
    {arithmetic.stencil: 3, movement.pad: 2, arithmetic.scan: 1},
    {movement.transpose: 3, movement.broadcast: 2, movement.constant: 2, arithmetic.contract: 1},
    {movement.concatenate: 3, movement.pad: 2, movement.copy: 2, movement.output: 2},
    {movement.view: 4, movement.transpose: 1, movement.update: 1},
    {movement.update: 3, movement.copy: 2, movement.snapshot: 3, control.overwrite_perhaps: 2},
    {arithmetic.accumulate: 2, arithmetic.gather: 1, arithmetic.two_results: 1, movement.narrow: 1},
    {control.time_loop: 5, control.row_loop: 1},
    {control.carrying_loop: 4, control.swapping_loop: 1},
    {control.call: 2, control.branch: 1, movement.show: 1},
]
_NESTING = {control.time_loop, control.row_loop, control.carrying_loop, control.swapping_loop}
_NESTING |= {control.call, control.branch}
_LOOPS = ["scf", "affine", "parallel", "vector"]


class Style:
    """The habits of one program."""

    most_elements, most_steps = 64, 500
    image_sizes = 3, 4, 5
    lengths = 3, 7
    """The least and the most statements of the kernel."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.extents = random.choice([[2, 3], [3], [1, 2, 3, 5], [2, 3, 4], [3, 5, 7], [2, 4, 6]])
        self.extents += random.choice([[], [], [], ["%n"], ["%k"], ["%n", "%k"]])
        self.forms = random.choice(
            [["named"]] * 5 + [["named", "generic"]] * 3 + [["named", *_LOOPS]] * 2 + [[form] for form in _LOOPS]
        )
        """How a nest of loops is written. One that has no named op is then a generic one."""
        self.reuse = random.choice([0, 0.1, 0.4])
        """How often a result goes into an old buffer."""
        self.early_allocations = random.choice([0, 0, 0.3, 1])
        self.late_frees = random.choice([0, 0, 0, 0.3, 1])
        self.noalias = random.choice([0, 0.7, 1])
        self.alignments = random.choice([[None], [None], [64], [None, 64]])
        self.weights = dict(_BASIC)
        for family in random.sample(_FAMILIES, random.randint(1, 3)):
            self.weights |= family
        self._nestings_left = 2

    def statements(self, block, least, most):
        for _ in range(self.random.randint(least, most)):
            allowed = {write: n for write, n in self.weights.items() if self._nestings_left or write not in _NESTING}
            (write,) = self.random.choices(list(allowed), list(allowed.values()))
            self._nestings_left -= write in _NESTING
            write(block)


def generate(seed, style_of=Style):
    """The text of a module. Its function `@entry` takes any of `generator.INPUTS`."""
    module, style = Module(), style_of(seed)
    module.symbols = [
        "func.func private @random_noise(index, memref<*xf64>)",
        "func.func private @random_show(memref<*xf64>)",
    ]
    kernel = Function(module, style, "@kernel")
    block = Block(kernel)
    style.statements(block, *style.lengths)
    results = [movement.owned(block, block.take())] if block.chance(0.3) else []
    while block.unread:
        movement.output(block)
    kernel.finish(block, results)
    module.add_function("@entry", declared(PARAMETERS, PARAMETERS.values()), [], _entry(kernel, results))
    return str(module)


def _entry(kernel, results):
    """Arguments that have the same root are one buffer."""
    buffers = {}
    for argument in kernel.arguments:
        buffers.setdefault(argument.roots, argument)
    lines = []
    if "%k" in kernel.scalars or any("%k" in buffer.type.sizes for buffer in buffers.values()):
        lines += ["%two = arith.constant 2 : index", "%k = arith.addi %m, %two : index"]
    for seed, (name, type, _) in enumerate(buffers.values(), 2):
        sizes = ", ".join(size for size in type.sizes if isinstance(size, str))
        lines += [
            f"{name} = memref.alloca({sizes}) : {type}",
            f"{name}_all = memref.cast {name} : {type} to memref<*xf64>",
            f"{name}_seed = arith.constant {seed} : index",
            f"func.call @random_noise({name}_seed, {name}_all) : (index, memref<*xf64>) -> ()",
        ]
    call = kernel.call([buffers[argument.roots] for argument in kernel.arguments], results)
    lines.append(f"%result = {call}" if results else call)
    lines += (f"func.call @random_show({buffer}_all) : (memref<*xf64>) -> ()" for buffer in buffers.values())
    for result in results:
        lines += [
            f"%all = memref.cast %result : {result.type} to memref<*xf64>",
            "func.call @random_show(%all) : (memref<*xf64>) -> ()",
            f"memref.dealloc %result : {result.type}",
        ]
    return braced(*lines, "return")
