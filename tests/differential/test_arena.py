"""The random programs through --plan-arena, and the proof that the oracle would notice a wrong packing."""

from functools import cache

import pytest

from differential import generator, tensors
from differential.check import ARENA, Mismatch, Subject
from ir_opt import MLIRError
from ir_opt.analysis.arena.interference import Interference
from ir_opt.analysis.lifetime.intervals import Intervals
from ir_opt.passes.placement.arena import plan

SEEDS = range(60)


@cache
def subject(seed, generate=generator.generate):
    return Subject(generate(seed))


@pytest.mark.parametrize("generate", [generator.generate, tensors.generate], ids=["control", "tensor"])
@pytest.mark.parametrize(
    "pipeline",
    [ARENA, f"minimize-peak-memory,{ARENA}", f"{ARENA},{ARENA},optimize-allocation-liveness"],
)
def test_programs_behave_as_before(generate, pipeline):
    packed = ["ir_opt.slot" in str(subject(seed, generate).transformed(pipeline)) for seed in SEEDS[:40]]
    assert sum(packed) >= 20


@pytest.mark.filterwarnings("ignore:(?s).*allocates its own arena")
def test_programs_behave_as_before_with_a_global():
    changed = 0
    for seed in SEEDS:
        try:
            changed += subject(seed).check(f"{ARENA}{{arena-mode=global}}")
        except Mismatch as mismatch:
            assert isinstance(mismatch.__cause__, MLIRError) and "may call itself" in str(mismatch)
    assert changed >= 30


def nothing_interferes(slots):
    return Interference([[] for _ in slots], 0)


FAULTS = {
    "no slots interfere": (plan, "interference", nothing_interferes),
    "no loop prolongs a life": (Intervals, "_end_of_loops", lambda self, earliest, position: position),
    "no earlier turn's buffer is live": (Intervals, "holders", lambda self, buffers: {b: [] for b in buffers}),
}


def overlaps(seed):
    try:
        subject(seed).check(ARENA)
    except Mismatch as mismatch:
        return mismatch.kind == "two live buffers overlap"
    return False


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, monkeypatch):
    monkeypatch.setattr(*FAULTS[fault])
    seed = next(filter(overlaps, range(1000)), None)
    assert seed is not None, "no program shows the fault"
    monkeypatch.undo()
    assert subject(seed).check(ARENA)
