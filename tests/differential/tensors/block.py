"""The function and the block that are being written: their buffers, and where those are allocated and freed."""

import re
from math import prod

from differential.generator.model import Buffer, MemRef, commas
from differential.generator.text import braced

SCALARS = {"%p": "i1", "%n": "index", "%k": "index"}
"""The values that any function may use. As sizes, `%n` is from 0 to 3 and `%k` from 2 to 5."""


def volume(sizes):
    """At most."""
    return prod({"%n": 3, "%k": 5}.get(size, size) for size in sizes)


def floats(sizes, layout=None, element="f64"):
    return MemRef(tuple(sizes), layout=layout, element=element)


class Function:
    """It gets a parameter or a constant whenever a statement asks for one."""

    def __init__(self, module, style, name):
        self.module, self.style, self.name = module, style, name
        self.arguments, self.unaliased = [], set()
        self.scalars = {}
        """Those of `SCALARS` that it takes, once it is finished."""
        self.constants = {}
        """By the op that makes it, the name of each value that the function starts with."""
        self.read_only = set()
        """The roots of constants."""

    def constant(self, op, stem):
        if op not in self.constants:
            self.constants[op] = self.module.name(stem)
        return self.constants[op]

    def call(self, buffers, results):
        operands, types = [*self.scalars, *buffers], commas([*self.scalars.values(), *(each.type for each in buffers)])
        return f"func.call {self.name}({commas(operands)}) : ({types}) -> ({commas(each.type for each in results)})"

    def finish(self, block, results, visibility=""):
        types = commas(result.type for result in results)
        lines = [f"{name} = {op}" for op, name in self.constants.items()] + block.close(results)
        body = braced(*lines, f"return {commas(results)} : {types}" if results else "return")
        self.scalars = {name: type for name, type in SCALARS.items() if re.search(rf"{name}\b", body)}
        parameters = [f"{name}: {type}" for name, type in self.scalars.items()]
        parameters += (f"{a}: {a.type}{' {llvm.noalias}' * (a in self.unaliased)}" for a in self.arguments)
        self.module.symbols.append(f"func.func {visibility}{self.name}({commas(parameters)}) -> ({types}) {body}")


class Block:
    def __init__(self, function, outer=None, hoists=False):
        """If it `hoists`, its buffers are allocated and freed in the outer block."""
        self.function, self.outer, self.hoists = function, outer, hoists
        self.style, self.random, self.name = function.style, function.style.random, function.module.name
        self.buffers = list(outer.buffers) if outer else []
        self.unread = []
        """The results that nothing has used yet."""
        self.frees = {}
        """For each root that the block owns, the text that frees it."""
        self._roots = outer._roots if outer else {}
        self._statements = []

    def chance(self, probability):
        return self.random.random() < probability

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    # Text

    def line(self, text):
        self._statements.append(text)

    def value(self, op, stem="%v"):
        name = self.name(stem)
        self.line(f"{name} = {op}")
        return name

    def index(self, number):
        return number if isinstance(number, str) else self.function.constant(f"arith.constant {number} : index", "%c")

    def scalar(self):
        return self.function.constant(f"arith.constant {self.random.choice([0.0, 0.3, -0.7, 1.1])} : f64", "%f")

    def close(self, kept=()):
        """Its statements, with a free of each buffer but those that are `kept`: after its last use, or at the end."""
        last_uses = {}
        for place, text in enumerate(self._statements):
            last_uses |= {root: place for name in re.findall(r"%\w+", text) for root in self._roots.get(name, ())}
        groups = [[text] for text in self._statements] + [[]]
        for root, free in self.frees.items():
            if not any(root in buffer.roots for buffer in kept):
                groups[-1 if self.chance(self.style.late_frees) else last_uses[root]].append(free)
        return [text for group in groups for text in group]

    # New buffers

    def buffer(self, name, type, roots=None):
        """With a root of its own, unless it is a view."""
        self._roots[name] = frozenset(roots or [name])
        return Buffer(name, type, self._roots[name])

    def own(self, buffer):
        self.frees[buffer.name] = f"memref.dealloc {buffer} : {buffer.type}"
        return buffer

    def extent(self, others=()):
        """The size of one more dimension."""
        fitting = [size for size in self.style.extents if volume([size, *others]) <= self.style.most_elements]
        return self.random.choice(fitting or [1])

    def shape(self, rank=None):
        sizes = []
        for _ in range(rank or self.random.choice([1, 2, 2, 2, 3, 3, 4])):
            sizes.append(self.extent(sizes))
        return self.shuffled(sizes)

    def size(self, size):
        """As a value. A dynamic one is often read from some buffer that has it."""
        holders = [buffer for buffer in self.buffers if size in buffer.type.sizes]
        if isinstance(size, int) or not holders or self.chance(0.5):
            return self.index(size)
        holder = self.random.choice(holders)
        return self.value(f"memref.dim {holder}, {self.index(holder.type.sizes.index(size))} : {holder.type}", "%d")

    def allocate(self, sizes, element="f64"):
        if self.hoists:
            return self.outer.allocate(sizes, element)
        type, is_early = floats(sizes, element=element), self.chance(self.style.early_allocations)
        dynamic = commas(size if is_early else self.size(size) for size in sizes if isinstance(size, str))
        alignment = self.random.choice(self.style.alignments)
        name, attributes = self.name("%b"), f" {{alignment = {alignment}}}" if alignment else ""
        text = f"{name} = memref.alloc({dynamic}){attributes} : {type}"
        self._statements.insert(0 if is_early else len(self._statements), text)
        return self.own(self.buffer(name, type))

    def argument(self, sizes, may_alias=False):
        """A new parameter. If it `may_alias`, the caller may pass the same buffer as for an earlier one."""
        function, type = self.function, floats(sizes)
        twins = [each for each in function.arguments if each.type == type and each not in function.unaliased]
        twin = self.random.choice(twins) if may_alias and twins and self.chance(0.7) else None
        argument = self.buffer(self.name("%a"), type, twin and twin.roots)
        function.arguments.append(argument)
        if not twin and self.chance(self.style.noalias):
            function.unaliased.add(argument)
        return argument

    def input(self, sizes):
        """A new parameter, or a constant."""
        type = floats(sizes)
        if not type.is_static or not 1 < volume(sizes) < 16 or self.chance(0.6):
            self.buffers.append(self.argument(sizes))
            return self.buffers[-1]

        def elements(sizes):
            return [elements(sizes[1:]) for _ in range(sizes[0])] if sizes else self.random.randint(-99, 99) / 100

        symbol = self.name("@weights")
        self.function.module.declare(f'memref.global "private" constant {symbol} : {type} = dense<{elements(sizes)}>')
        constant = self.buffer(self.function.constant(f"memref.get_global {symbol} : {type}", "%w"), type)
        self.function.read_only |= constant.roots
        return constant

    # Choices

    def made(self, buffer):
        """It now holds a result."""
        self.buffers += [buffer] * (buffer not in self.buffers)
        self.unread += [buffer] * (buffer not in self.unread)
        return buffer

    def use(self, buffer):
        self.unread = [each for each in self.unread if each != buffer]
        return buffer

    def take(self, suits=lambda sizes: True, otherwise=None):
        """A buffer to read, mostly the last result. If none `suits`, an input of the shape `otherwise`."""
        unread, old = ([each for each in some if suits(each.type.sizes)] for some in (self.unread, self.buffers))
        if unread and self.chance(0.85):
            return self.use(unread[-1])
        return self.use(self.random.choice(old[-5:])) if old else self.input(otherwise or self.shape())

    def take_shaped(self, sizes):
        return self.take(tuple(sizes).__eq__, sizes) if self.chance(0.8) else self.input(sizes)

    def is_writable(self, buffer, *read):
        """By an op that reads some others, in any order."""
        return not buffer.roots & self.function.read_only.union(*(each.roots for each in read))

    def target(self, sizes, *read):
        """A buffer to overwrite: a new one, or one whose value has been used."""
        old = [each for each in self.buffers if each.type.sizes == tuple(sizes) and each not in self.unread]
        old = [each for each in old if self.is_writable(each, *read)]
        return self.random.choice(old) if old and self.chance(self.style.reuse) else self.allocate(sizes)
