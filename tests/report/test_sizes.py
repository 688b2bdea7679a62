"""Dynamic sizes. Each program ends by allocating `%size` bytes."""

import pytest

from ir_opt import MLIRError, Module
from ir_opt.analysis.peak.profile import profile
from ir_opt.report.argument_shapes import ArgumentShapes

MATRIX = "%m = memref.alloc(%n, %c10) : memref<?x?xi8>\n"
SHAPE = "%shape = memref.alloc() : memref<2xindex>\nmemref.store %c5, %shape[%c0] : memref<2xindex>\n"
RESHAPE = """
%r = memref.reshape %arg(%shape) : (B?, memref<2xindex>) -> memref<?x?xi8>
%size = memref.dim %r, %c0 : memref<?x?xi8>"""
MINUS_7 = "%m7 = arith.subi %c0, %n : index\n"

# With %n = 7, and 40 elements in %arg.
# fmt: off
SIZES = {
    "dim": (40, "%size = memref.dim %arg, %c0 : B?"),
    "division rounds to zero": (9, MINUS_7 + "%q = arith.divsi %m7, %c5 : index  %size = arith.addi %q, %c10 : index"),
    "floor": (8, MINUS_7 + "%q = arith.floordivsi %m7, %c5 : index  %size = arith.addi %q, %c10 : index"),
    "remainder": (8, MINUS_7 + "%q = arith.remsi %m7, %c5 : index  %size = arith.addi %q, %c10 : index"),
    "unsigned": (5, MINUS_7 + "%size = arith.minui %m7, %c5 : index"),
    "narrow integers wrap": (249, MINUS_7 + """
        %b = arith.index_cast %m7 : index to i8
        %w = arith.extui %b : i8 to i64
        %size = arith.index_cast %w : i64 to index"""),
    "compare and select": (10, "%p = arith.cmpi sgt, %n, %c5 : index  %size = arith.select %p, %c10, %c1 : index"),
    "affine apply": (13, "%size = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv 2 * 2 + s0)>(%n)[%c5]"),
    "affine min": (3, "%size = affine.min affine_map<(d0) -> (d0, 3)>(%n)"),
    "affine max": (7, "%size = affine.max affine_map<(d0) -> (d0, 3)>(%n)"),
    "collapse": (70, MATRIX + """
        %v = memref.collapse_shape %m [[0, 1]] : memref<?x?xi8> into B?
        %size = memref.dim %v, %c0 : B?"""),
    "expand": (10, """
        %v = memref.expand_shape %arg [[0, 1]] output_shape [4, %c10] : B? into memref<4x?xi8>
        %size = memref.dim %v, %c1 : memref<4x?xi8>"""),
    "a subview of lower rank": (5, MATRIX + """
        %v = memref.subview %m[0, 0] [1, %c5] [1, 1] : memref<?x?xi8> to memref<?xi8, strided<[1]>>
        %size = memref.dim %v, %c0 : memref<?xi8, strided<[1]>>"""),
    "unranked": (10, MATRIX + """
        %u = memref.cast %m : memref<?x?xi8> to memref<*xi8>
        %size = memref.dim %u, %c1 : memref<*xi8>"""),
    "metadata": (40, """
        %b, %o, %size, %t = memref.extract_strided_metadata %arg : B? -> memref<i8>, index, index, index"""),
    "reshape": (5, SHAPE + RESHAPE + "  memref.store %c1, %shape[%c0] : memref<2xindex>"),
    "load": (5, SHAPE + "%size = memref.load %shape[%c0] : memref<2xindex>"),
    "a known branch": (5, "%size = scf.if %true -> index { scf.yield %c5 : index } else { scf.yield %n : index }"),
    "a block argument": (7, "cf.br ^next(%n : index)  ^next(%size: index):"),
    "a loop keeps a shape": (40, """
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %arg) -> B? {
          %y = bufferization.clone %x : B? to B?  scf.yield %y : B?
        }
        %size = memref.dim %r, %c0 : B?"""),
    "a loop changes a shape": (None, """
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %arg) -> B? {
          %old = memref.dim %x, %c0 : B?  %more = arith.addi %old, %c1 : index
          %y = new %more  scf.yield %y : B?
        }
        %size = memref.dim %r, %c0 : B?"""),
    "a counter": (None, """
        cf.br ^loop(%c0 : index)
        ^loop(%size: index): %next = arith.addi %size, %c1 : index  cf.cond_br %c, ^loop(%next : index), ^end
        ^end:"""),
    "a reduction": (None, """
        %size = scf.parallel (%i) = (%c0) to (%c100) step (%c1) init (%c0) -> index {
          scf.reduce(%c5 : index) {
          ^bb0(%x: index, %y: index):
            %sum = arith.addi %x, %y : index
            scf.reduce.return %sum : index
          }
        }"""),
    "what an unknown op yields": (None, '%size = "my.sum"() ({ "my.yield"(%c5) : (index) -> () }) : () -> index'),
    "what an unknown jump passes": (None, '"my.jump"(%c5)[^next] : (index) -> ()  ^next(%size: index):'),
    "an unknown branch": (None, "%size = arith.select %c, %c10, %c1 : index"),
    "division by zero": (None, "%size = arith.divui %n, %c0 : index"),
    "a negative size": (None, "%size = arith.subi %c0, %n : index"),
    "a store on one path": (None, SHAPE + "scf.if %c { memref.store %c1, %shape[%c0] : memref<2xindex> }" + RESHAPE),
    "a fill": (None, SHAPE + "linalg.fill ins(%c1 : index) outs(%shape : memref<2xindex>)" + RESHAPE),
    "a store through a view": (None, SHAPE + """
        %v = memref.cast %shape : memref<2xindex> to memref<?xindex>
        memref.store %c1, %v[%c0] : memref<?xindex>""" + RESHAPE),
}
# fmt: on


@pytest.mark.parametrize("name", SIZES)
def test_size(measure, name):
    expected, body = SIZES[name]
    found = measure(body + "\n%probe = new %size", "7,40")
    assert found.buffers[-1].size == expected
    assert found.is_lower_bound or expected is not None


def test_an_unknown_size_is_left_out_of_a_lower_bound(measure):
    found = measure("%a = new 10  %b = new %n")
    assert ([buffer.size for buffer in found.buffers], found.peak, found.is_lower_bound) == ([10, None], 10, True)


TWO_FUNCTIONS = """
func.func @f(%n: index) { %a = new %n  return }
func.func @g(%n: index, %m: memref<?x4xi8>) { %a = new %n  return }"""


def test_a_named_list_goes_before_one_for_any_function(profiles):
    found = profiles(TWO_FUNCTIONS, "3", "@g=5,?x4")
    assert [function.spaces[None].peak for function in found.values()] == [3, 5]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ("@h=1", "no function with a body has that name"),
        ("@f=1,2", "@f has 1 argument"),
        ("@g=_,2x5", r"@g takes 'memref<\?x4xi8>' as argument #1, not 2x5"),
        ("2x2", "@f takes 'index' as argument #0, not 2x2"),
        ("2,,x", "takes a list such as"),
    ],
)
def test_shapes_that_fit_nothing_are_an_error(mlir, shapes, message):
    with pytest.raises(MLIRError, match=message):
        given = ArgumentShapes([shapes])
        profile(Module.parse(mlir(TWO_FUNCTIONS)).operation, given.of)
        given.check_all_used()
