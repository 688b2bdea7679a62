"""The quick run of the tensor programs."""

from functools import cache

import pytest

from differential.check import REPORT, Subject
from differential.generator import INPUTS
from differential.oracle import execute
from differential.oracle.linalg import CONTRACTIONS
from differential.quick import count_changed
from differential.tensors import generate
from ir_opt import Module

SEEDS = range(50)
LEAST_SHARE_CHANGED = {
    "split-buffer-lifetimes": 0.1,
    "rematerialize-fills": 0.04,
    "reuse-buffers-in-place": 0.3,
    "resolve-buffer-sizes": 0.08,
    "hand-over-loop-buffers": 0.06,
    "sink-into-loops": 0.04,
    "fold-producers": 0.2,
    "fuse-elementwise": 0.2,
    "forward-copies": 0.4,
    "reorder-ops": 0.2,
    "share-buffers": 0.08,
    "minimize-peak-memory": 0.9,
    REPORT: 0.8,
}

program = cache(generate)


@cache
def subject(seed):
    return Subject(program(seed))


@pytest.mark.parametrize("name", LEAST_SHARE_CHANGED)
def test_programs_behave_as_before(name):
    changed = count_changed("tensor", subject, SEEDS, name)
    assert changed >= LEAST_SHARE_CHANGED[name] * len(SEEDS)


def test_the_programs_hold_each_contraction():
    assert [name for name in CONTRACTIONS if not any(f"{name} " in program(seed) for seed in range(600))] == []


def test_the_programs_leak_nothing_and_print_finite_numbers():
    """An infinity or a NaN would hide a wrong element."""
    outcomes = [each for seed in range(20) for each in execute(Module.parse(program(seed)).operation, INPUTS)]
    assert not any(outcome.leaked_bytes.total() for outcome in outcomes)
    exponents = [bits >> 52 & 0x7FF for outcome in outcomes for bits in outcome.output]
    assert exponents.count(0x7FF) < 0.01 * len(exponents)
