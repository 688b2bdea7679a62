import re

import pytest

from ir_opt import Module
from ir_opt.analysis.peak.profile import profile
from ir_opt.report.argument_shapes import ArgumentShapes


def expand(text):
    """`B100` is a buffer of 100 bytes, `B?` one of any size, and `%a = new 100` and `free %a 100` say what they do."""
    text = re.sub(r"= new (\d+)", r"= memref.alloc() : B\1", text)
    text = re.sub(r"= new (%\w+)", r"= memref.alloc(\1) : B?", text)
    text = re.sub(r"free (%[\w#]+) (\d+|\?)", r"memref.dealloc \1 : B\2", text)
    return re.sub(r"\bB(\d+|\?)", r"memref<\1xi8>", text)


@pytest.fixture(scope="session")
def mlir():
    return expand


@pytest.fixture(scope="session")
def profiles():
    """Each function's profile by name, given MLIR in shorthand and values of `--arg-shapes`."""

    def run(text, *shapes):
        found = profile(Module.parse(expand(text)).operation, ArgumentShapes(shapes).of)
        return {function.name: function for function in found}

    return run


@pytest.fixture(scope="session")
def measure(profiles):
    """The default memory space of a function with this body. `others` stand beside it."""

    def run(body, *shapes, others=""):
        text = f"func.func @f(%n: index, %arg: B?, %c: i1, %d: i1) {{\n{CONSTANTS}{body}\nreturn\n}}\n{others}"
        return profiles(text, *shapes)["@f"].spaces[None]

    return run


CONSTANTS = """
%true = arith.constant true
%false = arith.constant false
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c5 = arith.constant 5 : index
%c10 = arith.constant 10 : index
%c100 = arith.constant 100 : index
"""
