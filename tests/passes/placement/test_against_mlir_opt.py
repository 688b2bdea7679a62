"""On random programs without frees, where mlir-opt's results are safe, the placement passes give the same."""

import random
from itertools import count

import pytest

from ir_opt import Module, PassManager, structurally_equal

BUFFER = "memref<?xf32>"


class Program:
    def __init__(self, seed, has_loops):
        self.random = random.Random(seed)
        self.numbers = count()
        self.lines = []
        self.kinds = ["alloc"] * 4 + ["use", "use", "size", "select", "if", "if", "execute"]
        self.kinds += ["for", "for", "while", "affine", "forall", "alloca"] if has_loops else []

    def name(self):
        return f"%v{next(self.numbers)}"

    def pick(self, values):
        return self.random.choice(values[-3:])

    def function(self, name):
        """Its blocks form an acyclic graph in which each can be reached."""
        self.lines.append(f"func.func @{name}(%in: {BUFFER}, %n: index, %c: i1) -> {BUFFER} {{")
        blocks = self.random.choice([1, 1, 3, 5])
        self.lines.append(f"%size = memref.dim %in, %n : {BUFFER}")
        everywhere = self.ops(["%in"], ["%size"], 0)
        buffers, _ = everywhere
        for number in range(1, blocks):
            targets = number, self.random.randrange(number, blocks)
            edges = ", ".join(f"^b{target}({self.pick(buffers)} : {BUFFER})" for target in targets)
            self.lines += [f"cf.cond_br %c, {edges}", f"^b{number}({(argument := self.name())}: {BUFFER}):"]
            buffers, _ = self.ops([*everywhere[0], argument], everywhere[1], 0)
        self.lines += [f"return {self.random.choice(['%in', self.pick(buffers)])} : {BUFFER}", "}"]
        return "\n".join(self.lines)

    def region(self, head, buffers, sizes, depth, terminator):
        self.lines.append(head)
        buffers, _ = self.ops(buffers, sizes, depth + 1)
        self.lines.append(terminator.format(self.random.choice([self.pick(buffers), "%in"])))

    def ops(self, buffers, sizes, depth):
        buffers, sizes, yields = list(buffers), list(sizes), f"scf.yield {{}} : {BUFFER} }}}}"
        for _ in range(self.random.randint(1, 4)):
            kind = self.random.choice(self.kinds if depth < 3 else self.kinds[:8])
            new, i, carried, old = self.name(), self.name(), self.name(), self.pick(buffers)
            if kind == "alloc" and self.random.random() < 0.4:
                self.lines.append(f"{new} = memref.{kind}({self.pick(sizes)}) : {BUFFER}")
            elif kind in ("alloc", "alloca"):
                type = f"memref<{self.random.choice([4, 256, 257])}xf32>"
                self.lines += [f"{i} = memref.{kind}() : {type}", f"{new} = memref.cast {i} : {type} to {BUFFER}"]
            elif kind == "use":
                self.lines.append(f"func.call @use({old}) : ({BUFFER}) -> ()")
            elif kind == "size":
                op = self.random.choice([f"memref.rank {old} : {BUFFER}", f"memref.dim {old}, %n : {BUFFER}"])
                self.lines.append(f"{new} = {op}")
                sizes.append(new)
            elif kind == "select":
                self.lines.append(f"{new} = arith.select %c, {old}, {self.pick(buffers)} : {BUFFER}")
            elif kind == "if":
                self.region(f"{new} = scf.if %c -> {BUFFER} {{", buffers, sizes, depth, yields)
                self.region("else {", buffers, sizes, depth, yields)
            elif kind == "execute":
                self.region(f"{new} = scf.execute_region -> {BUFFER} {{", buffers, sizes, depth, yields)
            elif kind == "for":
                head = f"{new} = scf.for {i} = %n to %n step %n iter_args({carried} = {old}) -> {BUFFER} {{"
                self.region(head, [*buffers, carried], sizes, depth, yields)
            elif kind == "while":
                head = f"{new} = scf.while ({i} = {old}) : ({BUFFER}) -> {BUFFER} {{"
                self.region(head, [*buffers, i], sizes, depth, f"scf.condition(%c) {{}} : {BUFFER} }}}}")
                self.region(f"do {{ ^bb0({carried}: {BUFFER}):", [*buffers, carried], sizes, depth, yields)
            else:
                head = f"affine.for {i} = 0 to 4 {{" if kind == "affine" else f"scf.forall ({i}) in (4) {{"
                self.region(head, buffers, sizes, depth, "}}")
            buffers += [] if kind in ("use", "size", "affine", "forall") else [new]
        return buffers, sizes


@pytest.mark.parametrize("name", ["buffer-hoisting", "buffer-loop-hoisting", "promote-buffers-to-stack"])
def test_same_placement(mlir_opt, name):
    seeds = range(40)
    functions = [Program(seed, has_loops="hoisting" in name).function(f"seed{seed}") for seed in seeds]
    text = mlir_opt("\n".join([*functions, f"func.func private @use({BUFFER})"]))
    before, ours, theirs = Module.parse(text), Module.parse(text), Module.parse(mlir_opt(text, f"--{name}"))
    PassManager.parse(f"builtin.module({name})").run(ours)
    changed = 0
    for original, actual, expected in zip(before.body, ours.body, theirs.body, strict=True):
        assert structurally_equal(actual, expected), f"{original}\nbecame\n{actual}\nand not\n{expected}"
        changed += not structurally_equal(original, actual)
    assert changed > len(seeds) / 5


def test_same_element_sizes(mlir_opt):
    elements = "i1 i4 i24 f16 index complex<f32> complex<i1> vector<3xf32> vector<3x2xi8> vector<8xi1>".split()
    counts = sorted({1024 // size + extra for size in range(1, 17) for extra in (0, 1)})
    types = [f"memref<{count}x{element}>" for element in elements for count in (*counts, 2048, 2049, 8192, 8193)]
    text = "\n".join(["func.func @f() {", *(f"%{n} = memref.alloc() : {t}" for n, t in enumerate(types)), "return }"])
    ours = Module.parse(text)
    PassManager.parse("builtin.module(promote-buffers-to-stack)").run(ours)
    assert mlir_opt(str(ours)) == mlir_opt(text, "--promote-buffers-to-stack")
