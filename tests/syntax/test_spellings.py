"""Each op means the same however it is spelled, and is printed as it came."""

import pytest
from syntax.headers import op_classes
from syntax.reading import chunks, in_function, only, read, reprinted

from ir_opt import InsertionPoint, Operation, structurally_equal
from ir_opt.ir import definitions
from ir_opt.syntax.default_dialects import FULLY_FORMATTED, OWNERS, SHORTENED

IN_A_DICTIONARY = [
    "%r = arith.extui %x {nonNeg} : i32 to i64",
    "%r = arith.index_cast %x {isExact} : i32 to index",
    "%r = arith.divsi %x, %x {isExact} : i32",
    "%r = arith.addi %x, %x {overflowFlags = #arith.overflow<nsw>} : i32",
    "%r = arith.addi %x, %x {overflowFlags = #arith.overflow<none>} : i32",
    "%r = affine.load %m[0] {alignment = 32 : i64} : memref<4xf32>",
    "%r = memref.load %m[%n] {invariant = true} : memref<4xf32>",
    "%r = gpu.alloc () {hostShared} : memref<4xf32>",
    "scf.for %i = %n to %n step %n { } {unsignedCmp}",
    "scf.execute_region { scf.yield } {no_inline}",
]


@pytest.mark.parametrize("op", IN_A_DICTIONARY)
def test_what_came_in_a_dictionary_goes_out_in_it(op, mlir_opt):
    text = in_function(op)
    assert op in " ".join(reprinted(text).split())
    assert mlir_opt(reprinted(text, generic=True)) == mlir_opt(text)


def test_a_newer_property_that_came_as_a_keyword_stays_a_property():
    text = in_function("%r = arith.extui %x nneg : i32 to i64")
    assert "%x nneg :" in reprinted(text)
    assert "<{nonNeg}>" in reprinted(text, generic=True)


def test_the_properties_that_mlir_lacks_are_marked_as_newer():
    for name, op in op_classes().items():
        definition = definitions.lookup(name)
        assert definition.newer_properties == definition.properties.keys() - op.properties, name


def test_the_default_dialects_are_those_of_mlir():
    assert {name for name, op in op_classes().items() if op.has_default_dialect} == OWNERS
    dialects = {name.partition(".")[0] for name in OWNERS}.difference(FULLY_FORMATTED)
    assert {name for name in op_classes() if name.rpartition(".")[0] in dialects} == SHORTENED


@pytest.mark.parametrize("text", chunks("default-dialects.mlir"), ids=range(len(chunks("default-dialects.mlir"))))
def test_ops_without_a_prefix_are_those_of_the_generic_form(text, mlir_opt):
    def names(text):
        return [op.name for op in read(text).operation.walk() if not op.name.endswith(".yield")]

    assert names(text) == names(mlir_opt(text)) == names(mlir_opt(text, "--mlir-print-op-generic"))
    assert mlir_opt(reprinted(text)) == mlir_opt(reprinted(text, generic=True)) == mlir_opt(text)


def test_an_op_that_leaves_its_default_dialect_gains_a_prefix():
    module = read("async.func @f() -> !async.token {\n%t = execute { async.yield }\nreturn\n}")
    only(module, "async.execute").move_before(only(module, "async.func"))
    assert "%t = async.execute" in str(module)


SHORT_BODIES = [
    "linalg.map { arith.subf } ins(%m, %m : memref<4xf32>, memref<4xf32>) outs(%m : memref<4xf32>)",
    "linalg.map { arith.constant {value = 1.000000e+00 : f32} } outs(%m : memref<4xf32>)",
    "%s = memref.alloca() : memref<f32>\n"
    "linalg.reduce { arith.subf } ins(%m : memref<4xf32>) outs(%s : memref<f32>) dimensions = [0] {note}",
]


@pytest.mark.parametrize("op", SHORT_BODIES)
def test_a_short_body_is_that_of_the_generic_form(op, mlir_opt):
    text = in_function(op)
    assert structurally_equal(read(text), read(mlir_opt(text, "--mlir-print-op-generic")))
    assert op.splitlines()[-1] in reprinted(text)


def test_a_body_that_outgrows_the_short_form_is_printed_in_full():
    module = read(in_function(SHORT_BODIES[0]))
    payload = only(module, "arith.subf")
    Operation.create("acme.trace", operands=payload.results, ip=InsertionPoint.after(payload))
    assert structurally_equal(read(str(module)), module)
