"""Loads, stores, counters and index arithmetic, each in custom and in generic form."""

import subprocess
import sys

import pytest

from ir_opt import Module
from ir_opt.ir.interfaces.scalars import Counts, Subscripts
from ir_opt.ir.interfaces.structure import LinearIndex

M, V = "memref<8x8xf32>", "vector<4xf32>"
ARGUMENTS = f"%m: {M}, %i: index, %j: index, %s: f32, %v: {V}, %k: vector<4xi1>, %t: tensor<8xf32>, %w: i32"
INSIDE = "{in_bounds = [true]}"


@pytest.fixture(params=["custom", "generic"])
def ask(request):
    """What the last op with an interface answers, with the function's arguments shown by their letters."""

    def ask(interface, body):
        text = f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}"
        if request.param == "generic":
            text = request.getfixturevalue("mlir_opt")(text, "--mlir-print-op-generic")
        function = Module.parse(text).body.operations[0]
        letters = dict(zip(function.regions[0].blocks[0].arguments, "mijsvktw", strict=True))

        def shown(answer):
            return [shown(each) for each in answer] if isinstance(answer, list | tuple) else letters.get(answer, answer)

        op = [op for op in function.walk() if op.implements(interface)][-1]
        return shown(op.interface(interface)[0](op))

    return ask


@pytest.mark.parametrize(
    ("text", "stored", "lanes"),
    [
        (f"%r = vector.load %m[%i, %j] : {M}, {V}", None, [4]),
        (f"vector.store %v, %m[%i, %j] {{nontemporal = true}} : {M}, {V}", "v", [4]),
        (f"%r = vector.transfer_read %m[%i, %j], %s {{in_bounds = [true, true]}} : {M}, vector<2x4xf32>", None, [2, 4]),
        (f"vector.transfer_write %v, %m[%i, %j] {INSIDE} : {V}, {M}", "v", [4]),
    ],
)
def test_vector_accesses(ask, text, stored, lanes):
    assert ask(Subscripts, text) == ["m", ["i", "j"], None, stored, lanes, False]


@pytest.mark.parametrize(
    "text",
    [
        f"vector.transfer_write %v, %m[%i, %j] : {V}, {M}",
        f"vector.transfer_write %v, %m[%i, %j], %k {INSIDE} : {V}, {M}",
        f"%r = vector.transfer_read %m[%i, %j], %s, %k {INSIDE} : {M}, {V}",
        f"vector.mask %k {{ vector.transfer_write %v, %m[%i, %j] {INSIDE} : {V}, {M} }} : vector<4xi1>",
        "vector.transfer_write %v, %m[%i, %j] {in_bounds = [true], permutation_map = affine_map<(a, b) -> (a)>}"
        f" : {V}, {M}",
        f"%r = vector.transfer_read %m[%i, %j], %s {{in_bounds = [true, false]}} : {M}, vector<2x4xf32>",
        f"%r = vector.transfer_read %t[%i], %s {INSIDE} : tensor<8xf32>, {V}",
        f"%r = vector.load %m[%i, %j] : {M}, vector<[4]xf32>",
        f"%n = memref.alloca() : memref<2x{V}>\n%r = vector.load %n[%i] : memref<2x{V}>, {V}",
    ],
)
def test_vector_accesses_that_are_not_plain(ask, text):
    assert ask(Subscripts, text) is None


@pytest.mark.parametrize(("head", "stored"), [("%r = affine.load", None), ("affine.store %s,", "s")])
def test_affine_accesses(ask, head, stored):
    buffer, indices, map, *rest = ask(Subscripts, f"{head} %m[%j + 1, symbol(%i)] : {M}")
    assert (buffer, indices, rest) == ("m", ["j", "i"], [stored, [], True])
    assert str(map) == "affine_map<(d0)[s0] -> (d0 + 1, s0)>"


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("scf.parallel (%a, %b) = (%i, %j) to (%j, %j) step (%i, %i) {\nscf.reduce\n}", [list("iji"), list("jji")]),
        ("scf.forall (%a, %b) in (4, %j) {\n}", [[0, 4, 1], [0, "j", 1]]),
        ("scf.forall (%a, %b) = (1, %i) to (%j, 9) step (2, %j) {\n} {note}", [[1, "j", 2], ["i", 9, "j"]]),
        ("affine.parallel (%a, %b) = (0, %i) to (4, symbol(%j)) step (2, 1) {\n}", [[0, 4, 2], ["i", "j", 1]]),
        ("affine.parallel (%a) = (0) to (%j + 1) {\n}", [[0, None, 1]]),
        ("affine.parallel (%a) = (0) to (min(%j, 4)) {\n}", None),
        ('%r = affine.parallel (%a) = (0) to (4) reduce ("addf") -> f32 {\naffine.yield %s : f32\n}', None),
    ],
)
def test_parallel_loops(ask, text, bounds):
    counters = ask(Counts, text)
    assert (counters and [counter[1:] for counter in counters]) == bounds
    assert not counters or [counter[0] for counter in counters] == list(counters[0][0].owner.arguments)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("affine.apply affine_map<(a)[b] -> (a * 4 - b + 3)>(%i)[%j]", [3, [["i", 4], ["j", -1]]]),
        ("affine.apply affine_map<(a) -> (a mod 4)>(%i)", None),
        ("arith.addi %i, %j : index", [0, [["i", 1], ["j", 1]]]),
        ("arith.subi %i, %j : index", [0, [["i", 1], ["j", -1]]]),
        ("arith.muli %c, %j : index", [0, [["j", 3]]]),
        ("arith.muli %i, %c : index", [0, [["i", 3]]]),
        ("arith.muli %i, %j : index", None),
        ("arith.addi %w, %w : i32", None),
    ],
)
def test_linear_indices(ask, text, terms):
    assert ask(LinearIndex, f"%c = arith.constant 3 : index\n%r = {text}") == terms


@pytest.mark.parametrize(
    "declare", ["load_ops('ops.toml')", "for name in ops: register_op(name, Effects(reads='all'))"]
)
def test_a_users_effects_replace_the_structure(tmp_path, declare):
    ops = "linalg.matmul linalg.index memref.subview memref.dim vector.load scf.parallel arith.addi".split()
    (tmp_path / "ops.toml").write_text("".join(f'[ops."{name}"]\nreads = "all"\n' for name in ops))
    script = f"""
from ir_opt import Effects, load_ops, register_op
from ir_opt.ir.definitions import lookup
ops = {ops}
kinds = lambda: {{kind.__name__ for name in ops for kind in lookup(name).interfaces}}
before = kinds()
{declare}
print(*before - kinds())"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    dropped = "Counts LinearIndex LoopIndex Measures Retypes Sized Slices Structured Subscripts"
    assert set(result.stdout.split()) >= set(dropped.split()), result.stderr
