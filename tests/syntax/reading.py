"""What the tests of reading and printing share."""

from pathlib import Path

from ir_opt.ir.source import Source
from ir_opt.syntax.parser import parse
from ir_opt.syntax.printer import PrintOptions, printed

MARKER = "// -----\n"


def read(text, **options):
    module = parse(Source("input.mlir", text), **options)
    module.operation.verify()
    return module


def reprinted(text, **options):
    return printed(read(text), PrintOptions(**options))


def chunks(name):
    return (Path(__file__).parent / name).read_text(encoding="utf-8").split(MARKER)


def in_function(body):
    return f"func.func @f(%m: memref<4xf32>, %n: index, %x: i32, %c: i1) {{\n{body}\nreturn\n}}\n"


def only(module, name):
    (op,) = (op for op in module.operation.walk() if op.name == name)
    return op
