"""The quick run, and the proof that it would notice a wrong rule."""

import tomllib
from dataclasses import replace
from functools import cache

import pytest

from differential.check import LIBRARY, LIVENESS, REPORT, Mismatch, Subject
from differential.generator import generate
from differential.quick import count_changed
from differential.reduce import reduce
from ir_opt import Effects, load_ops, register_op
from ir_opt.ir.definitions import lookup
from ir_opt.ir.interfaces.scalars import TakesAddress

LIBRARY_FUNCTIONS = tomllib.loads(LIBRARY.read_text())["functions"]
SEEDS = range(60)
LEAST_SHARE_CHANGED = {
    LIVENESS: 0.6,
    "sink-allocations": 0.3,
    "split-buffer-lifetimes": 0.2,
    "rematerialize-fills": 0.3,
    "reuse-buffers-in-place": 0.1,
    "resolve-buffer-sizes": 0.2,
    "hand-over-loop-buffers": 0.1,
    "fold-producers": 0.05,
    "fuse-elementwise": 0.05,
    "forward-copies": 0.03,
    "reorder-ops": 0.03,
    "share-buffers": 0.01,
    "minimize-peak-memory": 0.8,
    "buffer-hoisting": 0.01,
    "buffer-loop-hoisting": 0.02,
    "promote-buffers-to-stack": 0.05,
}
MISCOMPILED = "use after free", "use of an uninitialized value", "other output", "new lifetime error"


program = cache(generate)


@cache
def subject(seed):
    return Subject(program(seed))


@pytest.mark.parametrize("name", LEAST_SHARE_CHANGED)
def test_programs_behave_as_before(name):
    changed = count_changed("control", subject, SEEDS, name)
    assert changed >= LEAST_SHARE_CHANGED[name] * len(SEEDS)


def test_the_report_gives_the_peak():
    assert sum(subject(seed).check(REPORT) for seed in SEEDS) >= 0.6 * len(SEEDS)


@pytest.mark.parametrize(
    "text",
    [
        *"affine.for affine.if affine.load affine.store affine.apply affine.parallel".split(),
        *"scf.parallel scf.reduce scf.forall".split(),
        *(f"call @{name}(" for name in LIBRARY_FUNCTIONS if name not in ("random_noise", "random_show")),
        "alignment = 256",
    ],
)
def test_the_programs_hold(text):
    assert any(text in program(seed) for seed in range(300))


def break_rule(monkeypatch, op_name, **wrong):
    """Changes some of an op's `Effects` until the test ends."""
    interfaces = lookup(op_name).interfaces
    monkeypatch.setitem(interfaces, Effects, replace(interfaces[Effects], **wrong))


def first_failure(op_name, pass_name):
    for seed in range(500):
        try:
            if op_name in program(seed):
                subject(seed).check(pass_name)
        except Mismatch as mismatch:
            return seed, mismatch
    pytest.fail("no program shows the broken rule")


@pytest.mark.parametrize(
    ("op_name", "wrong", "pass_name"),
    [
        ("arith.select", {"aliases": ()}, LIVENESS),
        ("memref.subview", {"views": ()}, LIVENESS),
        ("memref.store", {"keeps": ()}, LIVENESS),
    ],
)
def test_a_broken_rule_is_caught(op_name, wrong, pass_name, monkeypatch):
    break_rule(monkeypatch, op_name, **wrong)
    seed, mismatch = first_failure(op_name, pass_name)
    assert mismatch.kind in MISCOMPILED
    monkeypatch.undo()
    subject(seed).check(pass_name)


def test_an_address_that_is_overlooked_is_caught(monkeypatch):
    op_name = "memref.extract_aligned_pointer_as_index"
    break_rule(monkeypatch, op_name, keeps=())
    monkeypatch.delitem(lookup(op_name).interfaces, TakesAddress)
    assert first_failure(op_name, LIVENESS)[1].kind in MISCOMPILED


@pytest.mark.parametrize(
    ("name", "wrong", "pass_name"),
    [
        ("@random_view", Effects(), LIVENESS),
        ("@random_keep", Effects(reads=[1]), LIVENESS),
        ("@random_set_front", Effects(overwrites=[1]), "split-buffer-lifetimes"),
    ],
)
def test_a_wrong_declaration_is_caught(name, wrong, pass_name):
    register_op(name, wrong)
    try:
        seed, mismatch = first_failure(name, pass_name)
    finally:
        load_ops(LIBRARY)
    assert mismatch.kind in MISCOMPILED
    subject(seed).check(pass_name)


@pytest.mark.parametrize(
    ("op_name", "wrong", "kind"),
    [
        ("memref.dealloc", {"frees": ()}, "report too high"),
        ("linalg.fill", {"frees": "outputs"}, "report too low"),
    ],
)
def test_a_wrong_report_is_caught(op_name, wrong, kind, monkeypatch):
    break_rule(monkeypatch, op_name, **wrong)
    seed, mismatch = first_failure(op_name, REPORT)
    assert mismatch.kind == kind
    monkeypatch.undo()
    assert subject(seed).check(REPORT)


def test_a_failure_is_reduced_to_its_cause(monkeypatch):
    break_rule(monkeypatch, "arith.select", aliases=())
    seed, _ = first_failure("arith.select", LIVENESS)
    text, _ = reduce(generate(seed), LIVENESS)
    assert "arith.select" in text
    assert text.count("\n") < generate(seed).count("\n") / 2
