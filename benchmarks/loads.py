"""The inputs of the speed benchmark."""

import random
import re
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
BUFFER = "memref<8xi32>"


def example(name: str) -> str:
    return (EXAMPLES / f"{name}.mlir").read_text()


def many_functions(count: int = 32) -> str:
    """BERT many times over."""
    text = example("bert")
    start, end = text.index("  func.func"), text.rindex("}")
    return text[:start] + "".join(text[start:end].replace("@forward", f"@f{n}") for n in range(count)) + "}\n"


def with_locations() -> str:
    """BERT 10 times over, with a location on every op and on the arguments of every block, as mlir-opt prints them."""
    lines: list[str] = []
    aliases: list[str] = []
    for number, line in enumerate(many_functions(10).splitlines(), 1):
        if line.lstrip().startswith("^"):
            line = re.sub(r"(?<=\w)(?=, |\):)", lambda at, n=number: f' loc("model.py":{n}:{at.end()})', line)
        elif line.startswith(" ") and not line.endswith("{"):
            line += f" loc(#loc{number})"
            aliases.append(f'#loc{number} = loc("model.py":{number}:5)')
        lines.append(line)
    return "\n".join([*lines, *aliases, ""])


def with_weights() -> str:
    """ResNet-50 with 80 MB of hexadecimal constants."""
    blobs = (random.Random(n).randbytes(2**20).hex().upper() for n in range(40))
    weights = (f'memref.global constant @w{n} : memref<262144xf32> = dense<"0x{b}">\n' for n, b in enumerate(blobs))
    return example("resnet50").replace("module {\n", "module {\n" + "".join(weights), 1)


def with_weights_and_emoji() -> str:
    return with_weights() + "// \U0001f600\n"


def _function(body: list[str], freed: int) -> str:
    frees = [f"memref.dealloc %a{n} : {BUFFER}" for n in range(1, freed + 1)]
    return "\n".join([f"func.func @f(%c: i1, %s0: {BUFFER}, %a0: {BUFFER}) {{", *body, *frees, "return", "}", ""])


def _copied_on(n: int) -> list[str]:
    return [f"%a{n} = memref.alloc() : {BUFFER}", f"memref.copy %a{n - 1}, %a{n} : {BUFFER} to {BUFFER}"]


def select_chain(count: int) -> str:
    """Every buffer may be the end of one chain of selects."""
    body = []
    for n in range(1, count + 1):
        body += [*_copied_on(n), f"%s{n} = arith.select %c, %s{n - 1}, %a{n} : {BUFFER}"]
    return _function([*body, f"memref.copy %s{count}, %a0 : {BUFFER} to {BUFFER}"], count)


def long_cfg(count: int) -> str:
    """A loop after each allocation, and all the frees in the last block."""
    body = []
    for n in range(1, count + 1):
        body += [*_copied_on(n), f"cf.br ^loop{n}", f"^loop{n}:", f"cf.cond_br %c, ^loop{n}, ^next{n}", f"^next{n}:"]
    return _function(body, count)


def view_chain(count: int) -> str:
    """Each view is taken of the one before, and read."""
    body = [*_copied_on(1), f"%v0 = memref.cast %a1 : {BUFFER} to {BUFFER}"]
    for n in range(1, count + 1):
        body += [f"%v{n} = memref.cast %v{n - 1} : {BUFFER} to {BUFFER}"]
        body += [f"memref.copy %v{n}, %a0 : {BUFFER} to {BUFFER}"]
    return _function(body, 1)


def call_chain(count: int) -> str:
    """Each function passes a buffer of its own to the next."""
    functions = [f"func.func @f{count}(%a0: {BUFFER}) {{\nreturn\n}}"]
    for n in range(count):
        body = [*_copied_on(1), f"call @f{n + 1}(%a1) : ({BUFFER}) -> ()", f"memref.dealloc %a1 : {BUFFER}"]
        functions.append("\n".join([f"func.func @f{n}(%a0: {BUFFER}) {{", *body, "return", "}"]))
    return "\n".join([*functions, ""])


def unrolled(count: int) -> str:
    """No two constants, slices or types of views are the same."""
    whole = f"memref<{count + 8}xf32>"
    lines = [f"func.func @f(%m: {whole}, %x: f32) {{"]
    for n in range(count):
        view = f"memref<8xf32, strided<[1], offset: {n}>>"
        lines += [f"%c{n} = arith.constant {n} : index", f"memref.store %x, %m[%c{n}] : {whole}"]
        lines += [f"%v{n} = memref.subview %m[{n}] [8] [1] : {whole} to {view}"]
        lines += [f"linalg.fill ins(%x : f32) outs(%v{n} : {view})"]
    return "\n".join([*lines, "return", "}", ""])


def wide_op(count: int) -> str:
    """One op uses every buffer, and so holds back every free."""
    body = [line for n in range(1, count + 1) for line in _copied_on(n)]
    operands = ", ".join(f"%a{n}" for n in range(1, count + 1))
    return _function([*body, f'"test.use"({operands}) : ({", ".join([BUFFER] * count)}) -> ()'], count)


def no_repetition(count: int) -> str:
    """No two statements have the same shape."""
    body = []
    for n in range(1, count + 1):
        body += [f"%b{n} = memref.alloc() : memref<{n}xi32>", f"%k{n} = arith.constant {n} : i32"]
        body += [f"linalg.fill ins(%k{n} : i32) outs(%b{n} : memref<{n}xi32>)"]
        body += [f"memref.dealloc %b{n} : memref<{n}xi32>"]
    return _function(body, 0)
