"""The loops and maps of linalg ops, copies and fills."""

import gc
import re
import weakref

import ods
import pytest

from ir_opt import Module
from ir_opt.ir.interfaces.structure import LoopIndex, Structured

M = "memref<4x4xf32>"
ARGUMENTS = f"%a: {M}, %b: {M}, %c: {M}, %z: memref<f32>, %s: f32, %d: f64, %t: tensor<4x4xf32>, %r: memref<4x{M}>"
IDENTITY, SWAPPED = "affine_map<(d0, d1) -> (d0, d1)>", "affine_map<(d0, d1) -> (d1, d0)>"
WRITTEN_OUT = "generic map reduce transpose broadcast elementwise contract".split()
# For the ops whose names do not spell their layouts.
RANKS = {
    "dot": "110", "matvec": "211", "vecmat": "121", "matmul": "222", "mmt4d": "444", "batch_matvec": "322",
    "batch_vecmat": "232", "batch_matmul": "333", "batch_mmt4d": "555", "batch_reduce_matmul": "332",
    "quantized_matmul": "22--2", "quantized_batch_matmul": "33--3", "conv_1d": "111", "conv_2d": "222",
    "conv_3d": "333", "fill": "-2", "select": "2222",
    **dict.fromkeys("add sub mul div div_unsigned max min powf".split(), "222"),
}  # fmt: skip
FLOAT_ONLY = "abs ceil erf exp floor log negf powf reciprocal round rsqrt sqrt square tanh".split()


def function(body, arguments=ARGUMENTS):
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}\n"


def structured_ops(text):
    return [op for op in Module.parse(text).operation.walk() if op.implements(Structured)]


def structure(op):
    return op.interface(Structured).structure(op)


def structure_of(body):
    (op,) = structured_ops(function(body))
    return op, structure(op)


def call(name, types, before="", after=""):
    names = [f"%v{number}" for number in range(len(types))]
    operands = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) outs({names[-1]} : {types[-1]})"
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
    return function(f"linalg.{name} {before} {operands} {after}", arguments)


def buffer(rank, element="f32"):
    return f"memref<{'?x' * rank}{element}>"


def named_call(name):
    if name == "fill_rng_2d":
        return call(name, ["f64", "f64", "i32", buffer(2)])
    ranks, window = RANKS.get(name, "22"), ""
    if layouts := re.search(r"(?:conv_\dd|pooling)_(n[a-z]+)_([a-z]+)", name):
        image, kernel = layouts.groups()
        count = len(re.findall("[dhw]", image))
        kernel_rank = count if name.startswith("pooling") else len(kernel)
        ranks = f"{len(image)}{kernel_rank}{'--' * name.endswith('_q')}{len(image) + kernel.endswith('cm')}"
        type = f"tensor<{count}xi64>"
        window = f"{{strides = dense<{[2, 3, 4][:count]}> : {type}, dilations = dense<{[5, 6, 7][:count]}> : {type}}}"
    elements = ["f32" if name in FLOAT_ONLY else "i32"] * len(ranks)
    if window or "matmul" in name:
        elements[:2] = "i8", "i8"
    if name == "select":
        elements[0] = "i1"
    return call(name, [e if r == "-" else buffer(int(r), e) for r, e in zip(ranks, elements, strict=True)], window)


def written_calls():
    two, three = buffer(2), buffer(3)
    maps = ", ".join(f"affine_map<(k, m, n) -> ({each})>" for each in ("m, k", "n, k", "m, n"))
    yield call("contract", [two] * 3, f"indexing_maps = [{maps}]")
    yield call("matmul", [two] * 3, f"indexing_maps = [{maps.replace('k, m, n', 'm, n, k')}]")
    yield call("elementwise", [two] * 2, "kind=#linalg.elementwise_kind<exp>")
    yield call("elementwise", [two] * 2, f"kind=#linalg.elementwise_kind<exp> indexing_maps = [{SWAPPED}, {IDENTITY}]")
    yield call("transpose", [three] * 2, after="permutation = [1, 2, 0]")
    yield call("broadcast", [buffer(1), three], after="dimensions = [0, 2]")
    yield call("reduce", [three, buffer(1)], "{ arith.addf }", "dimensions = [0, 2]")
    yield call("conv_2d_nhwc_hwcf", [buffer(4)] * 3)
    yield call("conv_2d_nhwc_hwcf", [buffer(4)] * 3, "{strides = dense<2> : tensor<2xi64>}")
    yield call("conv_2d", [two] * 3, "{strides = dense<2> : tensor<2xi64>}")  # Not one of its own attributes.


def nest(op):
    found = structure(op)
    return list(found.maps), list(found.outputs), list(found.accumulated), sorted(found.reductions)


def body(op):
    numbers = {value: number for number, value in enumerate(op.regions[0].blocks[0].arguments)}

    def expression(value):
        return numbers[value] if value in numbers else (value.owner.name, *map(expression, value.owner.operands))

    return expression(op.regions[0].blocks[0].last.operands[0])


@pytest.mark.skipif(not ods.IS_INSTALLED, reason="needs MLIR's ODS (Debian: libmlir-22-dev, llvm-22)")
def test_each_named_op_is_what_mlir_generalizes_it_to(mlir_opt):
    tables = (ods.INCLUDE / "mlir/Dialect/Linalg/IR").glob("*StructuredOps*.td")
    names = sorted(name for table in tables for name in re.findall(r'StructuredBase_Op<"(\w+)"', table.read_text()))
    assert len(names) > 80
    calls = [*(named_call(name) for name in names if name not in WRITTEN_OUT), *written_calls()]
    text = "".join(each.replace("@f", f"@f{number}") for number, each in enumerate(calls))
    expected = structured_ops(mlir_opt(text, "--linalg-generalize-named-ops"))
    assert {op.name for op in expected} == {"linalg.generic"}
    for spelled in text, mlir_opt(text, "--mlir-print-op-generic"):
        for op, generic in zip(structured_ops(spelled), expected, strict=True):
            assert nest(op) == nest(generic), op.name
            assert structure(op).takes_any_layout != op.is_opaque


def test_the_printed_bodies_are_those_of_mlir(mlir_opt, ir_opt_command):
    names = "quantized_matmul conv_2d_nhwc_fhwc_q pooling_nhwc_max_unsigned pooling_nwc_min_unsigned pooling_nwc_max"
    calls = [*map(named_call, names.split()), next(written_calls())]
    text = "".join(each.replace("@f", f"@f{number}") for number, each in enumerate(calls))
    assert all(structure(op).has_generic_form for op in structured_ops(text))
    ours = structured_ops(ir_opt_command("--mlir-print-op-generic", stdin=text).stdout)
    assert list(map(body, ours)) == list(map(body, structured_ops(mlir_opt(text, "--linalg-generalize-named-ops"))))


@pytest.mark.parametrize(
    ("name", "subscripts"),
    [
        ("matmul_transpose_a", "d2, d0|d2, d1|d0, d1"),
        ("matmul_transpose_b", "d0, d2|d1, d2|d0, d1"),
        ("matmul_unsigned", "d0, d2|d2, d1|d0, d1"),
        ("batch_matmul_transpose_a", "d0, d3, d1|d0, d3, d2|d0, d1, d2"),
        ("batch_matmul_transpose_b", "d0, d1, d3|d0, d2, d3|d0, d1, d2"),
        ("elemwise_binary", "d0, d1||d0, d1"),
    ],
)
def test_ops_of_older_versions(name, subscripts):
    (op,) = structured_ops(call(name, [buffer(each.count("d")) for each in subscripts.split("|")]))
    assert "|".join(", ".join(e.text for e in map.results) for map in structure(op).maps) == subscripts


def generic(statements, traits="", inputs=f"%a, %s : {M}, f32"):
    maps = f"[{SWAPPED}, {IDENTITY if '%s' not in inputs else 'affine_map<(i, j) -> ()>'}, {IDENTITY}]"
    return f"""linalg.generic {{indexing_maps = {maps}, iterator_types = ["parallel", "parallel"]{traits}}}
        ins({inputs}) outs(%c : {M}) {{ ^bb0(%x: f32, %y: f32, %old: f32): {statements} : f32 }}"""


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (f"linalg.fill ins(%s : f32) outs(%a : {M})", "%s"),
        (f"linalg.fill ins(%d : f64) outs(%a : {M})", None),
        (f"linalg.copy ins(%z : memref<f32>) outs(%a : {M})", "%z"),
        (f"linalg.transpose ins(%b : {M}) outs(%a : {M}) permutation = [1, 0]", "%b"),
        (f"linalg.exp ins(%b : {M}) outs(%a : {M})", None),
        (f"linalg.map outs(%a : {M}) (%old: f32) {{ linalg.yield %s : f32 }}", "%s"),
        (f"memref.copy %b, %a : {M} to {M}", "%b"),
        (f"gpu.memcpy %a, %b : {M}, {M}", "%b"),
        (f"gpu.memset %a, %s : {M}, f32", "%s"),
        (generic("linalg.yield %x"), "%a"),
        (generic("linalg.yield %y"), "%s"),
        (generic("%k = arith.constant 1.0 : f32 linalg.yield %k"), "%k"),
        (generic("linalg.yield %old"), None),
        (generic("%k = arith.negf %x : f32 linalg.yield %k"), None),
        (generic("linalg.yield %y", inputs=f"%a, %a : {M}, {M}"), None),
        (generic("linalg.yield %x", ', library_call = "f"'), None),
    ],
)
def test_what_is_stored(text, stored):
    _, found = structure_of(text)
    assert (found.stores and f"%{found.stores.name.lstrip('%')}") == stored


@pytest.mark.parametrize(
    ("text", "has_generic_form", "takes_any_layout"),
    [
        (generic("linalg.yield %x"), True, True),
        (generic("linalg.yield %x", ', library_call = "f"'), False, False),
        (f"linalg.exp ins(%b : {M}) outs(%a : {M})", True, True),
        (f'linalg.exp {{library_call = "f"}} ins(%b : {M}) outs(%a : {M})', False, False),
        (f"linalg.reciprocal ins(%b : {M}) outs(%a : {M})", False, True),
        (f"linalg.map ins(%b : {M}) outs(%a : {M}) (%x: f32) {{ linalg.yield %x : f32 }}", False, True),
        (f"linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%b : {M}) outs(%a : {M})", False, False),
        (f"memref.copy %b, %a : {M} to {M}", False, True),
        (f"gpu.memcpy %a, %b : {M}, {M}", False, False),
    ],
)
def test_what_may_be_rewritten(text, has_generic_form, takes_any_layout):
    _, found = structure_of(text)
    assert (found.has_generic_form, found.takes_any_layout) == (has_generic_form, takes_any_layout)


@pytest.mark.parametrize(
    "text",
    [
        f"linalg.copy ins(%t : tensor<4x4xf32>) outs(%a : {M})",
        "%u = linalg.fill ins(%s : f32) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>",
        f"linalg.fill ins(%a : {M}) outs(%r : memref<4x{M}>)",
        f"memref.copy %r, %r : memref<4x{M}> to memref<4x{M}>",
        f"%u = memref.cast %a : {M} to memref<*xf32> memref.copy %u, %b : memref<*xf32> to {M}",
        f"%k = gpu.memcpy async %a, %b : {M}, {M}",
        f"%k = gpu.wait async\ngpu.memset [%k] %a, %s : {M}, f32",
        f"linalg.transpose ins(%b : {M}) outs(%a : {M}) permutation = [0, 0]",
        f"linalg.conv_2d {{indexing_maps = []}} ins(%a, %b : {M}, {M}) outs(%c : {M})",
        f"linalg.conv_3d ins(%a, %b : {M}, {M}) outs(%c : {M})",
    ],
)
def test_no_structure_where_in_doubt(text):
    assert structure_of(text)[1] is None


def test_the_body_tells_what_accumulates_and_which_loop_is_counted():
    op, found = structure_of(generic("%i = linalg.index 1 : index linalg.yield %old"))
    index = op.regions[0].blocks[0].operations[0]
    assert (list(found.accumulated), found.is_generic, index.interface(LoopIndex).loop(index)) == ([2], True, 1)


def test_prototypes_are_not_kept_alive():
    op, _ = structure_of(f"linalg.exp ins(%b : {M}) outs(%a : {M})")
    prototype = weakref.ref(op.prototype)
    del op, _
    gc.collect()
    assert prototype() is None
