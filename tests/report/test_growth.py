"""Work grows in proportion to the input. It is counted in lines of Python run, which no other load disturbs."""

import sys

import pytest

from ir_opt import Module
from ir_opt.analysis.peak.profile import profile


def function(lines):
    return "\n".join(["func.func @f(%c: i1, %s0: B8) {", *lines, "return }"])


def selects(n):
    chain = [f"%a{k} = new 8  %s{k} = arith.select %c, %s{k - 1}, %a{k} : B8" for k in range(1, n + 1)]
    return function([*chain, *(f"memref.copy %s{k}, %s0 : B8 to B8  free %a{k} 8" for k in range(1, n + 1))]), 8 * n


def views(n):
    chain = [f"%v{k + 1} = memref.cast %v{k} : B8 to B8  memref.copy %v{k}, %s0 : B8 to B8" for k in range(n)]
    return function(["%v0 = new 8", *chain, f"free %v{n} 8  %b = new 9"]), 9


def early_exits(n):
    blocks = [f"%a{k} = new 8  cf.cond_br %c, ^end, ^b{k}  ^b{k}:" for k in range(n)]
    return function([*blocks, "cf.br ^end  ^end:"]), 8 * n


def diamonds(n):
    diamond = "cf.cond_br %c, ^l{0}, ^r{0}  ^l{0}: %a{0} = new 8  cf.br ^j{0}(%a{0} : B8)\n"
    diamond += "^r{0}: %b{0} = new 8  cf.br ^j{0}(%b{0} : B8)  ^j{0}(%x{0}: B8):"
    return function(map(diamond.format, range(n))), 8 * n


def loops_in_a_graph(n):
    loop = "cf.br ^h{1}(%x{0} : B8)  ^h{1}(%x{1}: B8): cf.cond_br %c, ^b{1}, ^e{1}\n"
    loop += "^b{1}: %a{1} = new 8  free %x{1} 8  cf.br ^h{1}(%a{1} : B8)  ^e{1}:"
    return function(["%x0 = new 8", *(loop.format(k, k + 1) for k in range(n))]), 16


def calls(n):
    """Each function calls the next twice."""
    link = "func.func @g{0}() {{ %a = new 8  call @g{1}() : () -> ()  call @g{1}() : () -> ()  free %a 8  return }}"
    return "\n".join([*(link.format(k, k + 1) for k in range(n)), f"func.func private @g{n}()"]), 8 * n


def chained_tasks(n):
    """The first holds many buffers, and each of the others follows the one before."""
    first = [*(f"%a{k} = new 8" for k in range(n)), *(f"free %a{k} 8" for k in range(n))]
    chain = [f"%t{k + 1} = async.execute [%t{k}] {{\nasync.yield\n}}" for k in range(n)]
    last = f"%b = new 1\nasync.await %t{n} : !async.token"
    return function(["%t0 = async.execute {", *first, "async.yield\n}", *chain, last]), 8 * n + 1


def lines_run(text, expected_peak):
    module, count = Module.parse(text), 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        found = profile(module.operation, lambda function: ())[0].spaces[None]
    finally:
        sys.settrace(previous)
    assert (found.peak, found.is_lower_bound) == (expected_peak, False)
    return count


@pytest.mark.parametrize("load", [selects, views, early_exits, diamonds, loops_in_a_graph, calls, chained_tasks])
def test_linear(mlir, load):
    small, large = (lines_run(mlir(text), peak) for text, peak in map(load, (50, 500)))
    assert large < 11 * small


def test_a_call_chain_is_not_limited_by_the_stack(profiles):
    text, peak = calls(4000)
    assert profiles(text)["@g0"].spaces[None].peak == peak


def test_deeply_nested_loops_end_with_a_lower_bound(measure):
    opening = "".join(f"affine.for %i{k} = 0 to 3 {{ %a{k} = new 1\n" for k in range(200))
    assert measure(opening + "}" * 200).is_lower_bound
