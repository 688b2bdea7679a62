"""The quick run of inserting frees, and the proof that it would notice a wrong one."""

from collections import Counter
from functools import cache

import pytest

from differential.check import Mismatch
from differential.generator import generate
from differential.insertion import ALL_FREED, SHARES, Leaky, insert, stripped
from ir_opt import Module
from ir_opt.analysis.lifetime.owners import Owners
from ir_opt.passes.frees.transfer import OwnershipTransfer

SEEDS = range(40)


@cache
def program(seed):
    return Module.parse(generate(seed))


def verdicts(share):
    return (Leaky(stripped(program(seed), share, seed)).check() for seed in SEEDS)


@pytest.mark.parametrize("share", SHARES.values(), ids=SHARES)
def test_programs_behave_as_before_and_free_their_buffers(share):
    assert Counter(verdicts(share))[ALL_FREED] >= 0.9 * len(SEEDS)


def test_mlir_accepts_the_output(mlir_opt):
    modules = [stripped(program(seed), share, seed) for seed in SEEDS[:15] for share in SHARES.values()]
    for module in modules:
        insert(module)
    assert ".dealloc" in mlir_opt("// -----\n".join(map(str, modules)), "--split-input-file")


@pytest.mark.parametrize(
    ("owner", "step", "kind"),
    [(OwnershipTransfer, "_free", "leak with no warning"), (Owners, "lend", "use after free")],
)
def test_a_missing_step_is_caught(owner, step, kind, monkeypatch):
    monkeypatch.setattr(owner, step, lambda *arguments: None)
    with pytest.raises(Mismatch, match=kind):
        list(verdicts(SHARES["all"]))
