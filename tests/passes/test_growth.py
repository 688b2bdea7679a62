"""The work of --minimize-peak-memory grows in proportion to the input. It is counted in calls, not in time."""

import sys

import pytest

from ir_opt import Module, PassManager
from ir_opt.analysis.access import dependences

ROW = "memref<4xf32>"


def function(lines, size=4):
    return "\n".join([f"func.func @f(%c: i1, %x: {ROW}, %out: memref<{size}xf32>) {{", *lines, "return }"])


def computed(name):
    return f"{name} = memref.alloc() : {ROW}  linalg.exp ins(%x : {ROW}) outs({name} : {ROW})"


def copied(source, target, k, n):
    part = f"memref<4xf32, strided<[1], offset: {4 * k}>>"
    view = f"%part{k} = memref.subview {target}[{4 * k}] [4] [1] : memref<{4 * n}xf32> to {part}"
    return f"{view}  memref.copy {source}, %part{k} : {ROW} to {part}"


def concatenation(n):
    whole = f"memref<{4 * n}xf32>"
    parts = [f"{computed(f'%a{k}')}  {copied(f'%a{k}', '%w', k, n)}  memref.dealloc %a{k} : {ROW}" for k in range(n)]
    end = f"linalg.exp ins(%w : {whole}) outs(%out : {whole})  memref.dealloc %w : {whole}"
    return function([f"%w = memref.alloc() : {whole}", *parts, end], 4 * n)


def tiling(n):
    copies = [copied("%a", "%out", k, n) for k in range(n)]
    return function([computed("%a"), *copies, f"memref.dealloc %a : {ROW}"], 4 * n)


def chained_views(n):
    link = "%v{1} = memref.cast %v{0} : {2} to {2}  linalg.add ins(%x, %v{0} : {2}, {2}) outs(%v{1} : {2})"
    links = [link.format(k, k + 1, ROW) for k in range(n)]
    return function([computed("%v0"), *links, f"memref.dealloc %v0 : {ROW}"])


def chained_selects(n):
    link = "%a{1} = memref.alloc() : {2}  memref.copy %a{0}, %a{1} : {2} to {2}\n"
    link += "%s{1} = arith.select %c, %s{0}, %a{1} : {2}"
    links = [link.format(k, k + 1, ROW) for k in range(n)]
    frees = [f"memref.dealloc %a{k} : {ROW}" for k in range(n + 1)]
    first = f"{computed('%a0')}  %s0 = arith.select %c, %x, %a0 : {ROW}"
    return function([first, *links, f"memref.copy %s{n}, %out : {ROW} to {ROW}", *frees])


def many_operands(n):
    names, types = ", ".join(f"%a{k}" for k in range(n)), ", ".join([ROW] * n)
    frees = [f"memref.dealloc %a{k} : {ROW}" for k in range(n)]
    body = [*(computed(f"%a{k}") for k in range(n)), f"call @use({names}) : ({types}) -> ()", *frees]
    return f"func.func private @use({types})\n{function(body)}"


def calls_made(text):
    module, count = Module.parse(text), 0

    def profile(frame, event, argument):
        nonlocal count
        count += 1

    previous = sys.getprofile()
    sys.setprofile(profile)
    try:
        PassManager.parse("builtin.module(minimize-peak-memory)").run(module)
    finally:
        sys.setprofile(previous)
    return count


@pytest.mark.parametrize("load", [concatenation, tiling, chained_views, chained_selects, many_operands])
def test_linear(load, monkeypatch):
    monkeypatch.setattr(dependences, "LONGEST_STRETCH", 32)  # Growth is linear only beyond that length.
    calls_made(load(2))  # Imports what the passes need.
    small, large = (calls_made(load(n)) for n in (150, 450))
    assert large < 3.8 * small


def test_a_run_of_frees_is_not_limited_by_the_stack():
    module = Module.parse(chained_selects(8000))
    PassManager.parse("builtin.module(reorder-ops)").run(module)
    assert str(module).count("memref.dealloc") == 8001


def test_a_chain_of_calls_is_not_limited_by_the_stack():
    callers = [f"func.func @f{n}(%x: {ROW}) {{ call @f{n + 1}(%x) : ({ROW}) -> ()\n return }}" for n in range(1500)]
    module = Module.parse("\n".join([*callers, f"func.func private @f1500({ROW})"]))
    before = str(module)
    PassManager.parse("builtin.module(fit-memory)").run(module)
    assert str(module) == before
