"""The lifetime checker from Python, and on functions that are long."""

import pytest

from ir_opt import MLIRError, Module, PassManager

ALLOC, FREE = "%a = memref.alloc() : memref<4xf32>\n", "memref.dealloc %a : memref<4xf32>\n"


def check(body, options=""):
    module = Module.parse(f"func.func @f(%n: index) {{\n{body}return\n}}")
    PassManager.parse(f"builtin.module(check-buffer-lifetimes{options})").run(module)


def test_one_exception_holds_every_error():
    with pytest.raises(MLIRError, match=r"(?s):4:1: error: double free of %a.*:5:1: error: double free of %a"):
        check(ALLOC + FREE * 3)


def test_a_leak_is_a_warning_unless_told_otherwise():
    with pytest.warns(UserWarning, match="%a is not freed on some path"):
        check(ALLOC)
    with pytest.raises(MLIRError, match="%a is not freed on some path"):
        check(ALLOC, "{leaks=error}")


def test_a_fault_is_found_after_many_loops_of_blocks():
    loop = """cf.br ^head{0}(%zero, %b{1} : index, memref<4xf32>)
    ^head{0}(%i{0}: index, %b{0}: memref<4xf32>):
      %more{0} = arith.cmpi slt, %i{0}, %n : index
      cf.cond_br %more{0}, ^body{0}, ^after{0}
    ^body{0}:
      %new{0} = memref.alloc() : memref<4xf32>
      memref.dealloc %b{0} : memref<4xf32>
      %next{0} = arith.addi %i{0}, %one : index
      cf.br ^head{0}(%next{0}, %new{0} : index, memref<4xf32>)
    ^after{0}:
    """
    start = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n%b0 = memref.alloc() : memref<4xf32>\n"
    loops = "".join(loop.format(n + 1, n) for n in range(100))
    with pytest.raises(MLIRError, match="double free of %a"):
        check(start + loops + "memref.dealloc %b100 : memref<4xf32>\n" + ALLOC + FREE * 2)
