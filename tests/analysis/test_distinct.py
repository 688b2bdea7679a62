"""Which two values are proved never to be one buffer."""

import pytest

from ir_opt import Module
from ir_opt.analysis.alias.distinct import are_distinct
from ir_opt.analysis.function import ModuleAnalyses

FUNCTION = """!b = memref<4xf32>
func.func private @external(!b) -> !b
func.func @f(%in: !b, %other: !b, %c: i1) {{
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  {}
  "acme.compare"({}) : (!b, !b) -> ()
  return
}}"""
LOOP = "%r:2 = affine.for %i = 0 to 9 iter_args(%x = %a, %y = %b) -> (!b, !b) {{ affine.yield {} : !b, !b }}"
CASES = {
    "two new buffers": ("", "%a, %b", True),
    "a new buffer and an argument": ("", "%a, %in", True),
    "two arguments": ("", "%in, %other", False),
    "a view": ("%r = memref.cast %a : !b to !b", "%a, %r", False),
    "a choice of others": ("%r = arith.select %c, %b, %in : !b", "%a, %r", True),
    "a choice that includes it": ("%r = arith.select %c, %b, %a : !b", "%a, %r", False),
    "swapped at each turn": (LOOP.format("%y, %x"), "%r#0, %r#1", True),
    "merged at the first turn": (LOOP.format("%x, %x"), "%r#0, %r#1", False),
    "the result of a call that is given it": ("%r = call @external(%a) : (!b) -> !b", "%a, %r", False),
    "the result of a call that is not": ("%r = call @external(%b) : (!b) -> !b", "%a, %r", True),
    "a clone": ("%r = bufferization.clone %a : !b to !b", "%a, %r", False),
    "a reallocation": ("%r = memref.realloc %a : !b to !b", "%a, %r", False),
    "out of an unknown region": (
        '%r = "acme.run"(%a) ({ "acme.yield"(%b) : (!b) -> () }) : (!b) -> !b',
        "%a, %r",
        False,
    ),
}


@pytest.mark.parametrize(("ops", "pair", "expected"), CASES.values(), ids=CASES)
def test_distinct(ops, pair, expected):
    analyses = ModuleAnalyses().of(Module.parse(FUNCTION.format(ops, pair)).body.last)
    a, b = analyses.order.ops[-2].operands
    assert are_distinct(a, b, analyses) == are_distinct(b, a, analyses) == expected
