"""Collects the text of a module, its functions and their blocks."""

from itertools import count

from differential.generator.model import commas, declared


def braced(*statements):
    return "\n".join(["{", *("  " + line for text in statements for line in text.splitlines()), "}"])


class Region:
    def __init__(self, random):
        self._random = random
        self._blocks = [[]]

    def line(self, text):
        self._blocks[-1] += ["  " + line for line in text.splitlines()]

    def start_block(self, label, names=(), types=()):
        self._blocks.append([f"{label}({declared(names, types)}):" if names else f"{label}:"])

    def text(self, header=()):
        """In braces, with the blocks after the first in any order."""
        entry, *others = self._blocks
        if self._random.random() < 0.5:
            self._random.shuffle(others)
        return "\n".join(["{", *header, *entry, *(line for block in others for line in block), "}"])


class Module:
    def __init__(self):
        self.symbols = ["func.func private @printI64(i64)", "func.func private @printMemrefI64(memref<*xi64>)"]
        self._numbers = count()

    def number(self):
        return next(self._numbers)

    def name(self, stem):
        return f"{stem}{self.number()}"

    def declare(self, text):
        if text not in self.symbols:
            self.symbols.append(text)

    def add_function(self, name, parameters, results, body):
        visibility = "" if name == "@entry" else "private "
        self.symbols.append(f"func.func {visibility}{name}({parameters}) -> ({commas(results)}) {body}")

    def add_helper(self, parameters, results, *lines):
        """Returns the name of a new function."""
        name, body = self.name("@helper"), "\n  ".join(["{", *lines]) + "\n}"
        self.add_function(name, declared(parameters, parameters.values()), results, body)
        return name

    def add_global(self, type):
        """Returns the op that gets it."""
        name = self.name("@global")
        self.symbols.append(f'memref.global "private" {name} : {type} = uninitialized')
        return f"memref.get_global {name} : {type}"

    def __str__(self):
        return "\n".join(self.symbols) + "\n"
