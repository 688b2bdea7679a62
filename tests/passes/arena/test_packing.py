"""Interference and assignment on random slots, and the packing as the report gives it."""

import json
from itertools import combinations
from pathlib import Path
from random import Random

import pytest

from ir_opt import MLIRError, Module, PassManager
from ir_opt.analysis.arena.assignment import assign, extent
from ir_opt.analysis.arena.interference import Slot, interference
from ir_opt.analysis.lifetime.intervals import Span

EXAMPLE = Path(__file__).parents[3] / "examples/mlp.mlir"
GLOBAL = "--plan-arena=arena-mode=global"


def random_slots(seed, count=40):
    random = Random(seed)
    return [
        Slot(random.randint(1, 2000), 2 ** random.randint(0, 6), [birth], [Span(birth, birth + random.randint(0, 15))])
        for birth in range(count)
    ]


def check(slots, offsets):
    assert not any(offset % slot.alignment for slot, offset in zip(slots, offsets, strict=True))
    for (older, a), (younger, b) in combinations(zip(slots, offsets, strict=True), 2):
        assert older.spans[0].last < younger.births[0] or a + older.size <= b or b + younger.size <= a


@pytest.mark.parametrize("seed", range(10))
def test_a_packing_is_valid_tight_and_repeatable(seed):
    slots = random_slots(seed)
    conflicts = interference(slots)
    offsets = assign(slots, conflicts)
    check(slots, offsets)
    assert conflicts.load <= extent(slots, offsets) <= 1.1 * conflicts.load
    assert assign(slots, conflicts) == offsets


def test_the_sweep_is_valid_and_reuses_places():
    slots = [slot._replace(size=100 + slot.size % 2, alignment=8) for slot in random_slots(0, 200)]
    offsets = assign(slots, interference(slots)._replace(neighbours=None))
    check(slots, offsets)
    assert len(set(offsets)) < 30


def test_pairs_are_not_listed_for_thousands_that_are_live_together():
    slots = [Slot(16, 16, [birth], [Span(birth, 5000)]) for birth in range(5000)]
    conflicts = interference(slots)
    assert conflicts.neighbours is None
    assert sorted(assign(slots, conflicts)) == list(range(0, 80000, 16))


def test_the_report_and_the_picture_show_the_packing(ir_opt_command, tmp_path):
    report, picture = tmp_path / "report.json", tmp_path / "picture.svg"
    assert ir_opt_command(EXAMPLE, GLOBAL, f"--memory-report={report}", f"--memory-plot={picture}").returncode == 0
    (space,) = json.loads(report.read_text())["functions"][0]["memory_spaces"]
    (arena,) = space["after"]["arenas"]
    assert "arenas" not in space["before"]
    assert arena["bytes"] == 65536
    wide, active, narrow = arena["buffers"]
    assert [each["bytes"] for each in (wide, active, narrow)] == [32768, 32768, 4096]
    assert {wide["offset"], active["offset"]} == {0, 32768}
    assert narrow["offset"] == wide["offset"]
    assert wide["live"][0][1] < narrow["live"][0][0] <= active["live"][0][1]
    assert "arena: 64.00 KiB, for 3 buffers" in picture.read_text()


def test_a_global_arena_counts_against_the_limit(ir_opt_command):
    """@main has one of 24 KiB, and calls @forward."""
    assert ir_opt_command(EXAMPLE, GLOBAL, "--max-peak=88KiB").returncode == 0
    assert "@main needs 88.00 KiB" in ir_opt_command(EXAMPLE, GLOBAL, "--max-peak=87KiB").stderr


def test_a_function_is_still_right_after_its_argument_proves_too_small():
    module = Module.parse("""
        func.func @small(%bytes: memref<15xi8>) {
          %a = memref.alloc() : memref<4xf32>
          memref.dealloc %a : memref<4xf32>
          return
        }""")
    with pytest.raises(MLIRError, match="needs 16 bytes"):
        PassManager.parse("builtin.module(plan-arena{arena-mode=arg})").run(module)
    PassManager.parse("builtin.module(check-buffer-lifetimes{leaks=error})").run(module)
    assert "memref.dealloc %arena" in str(module)
