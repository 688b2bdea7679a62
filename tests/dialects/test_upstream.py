"""The rows for upstream ops, against the real mlir-opt."""

import pkgutil
from pathlib import Path

import pytest

from ir_opt import Module, dialects
from ir_opt.ir.interfaces import Call, select

PASS = "--optimize-allocation-liveness"
FILES = [path for path in sorted(Path(__file__).parent.glob("*.mlir")) if "--load-ops" not in path.read_text()]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_generic_form_gives_the_same_frees(path, mlir_opt, ir_opt_command):
    def optimized(text):
        result = ir_opt_command(PASS, stdin=text)
        assert result.returncode == 0, result.stderr
        return mlir_opt(result.stdout)

    text = path.read_text()
    expected = optimized(text)
    assert expected != mlir_opt(text)
    assert optimized(mlir_opt(text)) == expected
    assert optimized(mlir_opt(text, "--mlir-print-op-generic")) == expected


def test_an_invoke_passes_only_its_arguments(mlir_opt):
    text = """llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr) attributes {personality = @g} {
      llvm.invoke @g(%p) to ^done(%q : !llvm.ptr) unwind ^failed : (!llvm.ptr) -> ()
    ^done(%r: !llvm.ptr):
      llvm.return
    ^failed:
      %0 = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
      llvm.return
    }
    llvm.func @g(!llvm.ptr)"""
    for spelling in text, mlir_opt(text, "--mlir-print-op-generic"):
        entry = Module.parse(spelling).body.operations[0].regions[0].blocks[0]
        assert select(entry.last.interface(Call).arguments, entry.last) == [entry.arguments[0]]


def test_every_dialect_file_loads_on_first_use():
    modules = {module.name for module in pkgutil.iter_modules(dialects.__path__)}
    assert modules - {"support", "user"} == set(dialects._FILES.values())
