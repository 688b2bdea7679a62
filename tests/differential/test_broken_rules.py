"""The tensor programs would notice a rule that has lost its key condition."""

from functools import cache
from pkgutil import resolve_name, walk_packages

import pytest

from differential.check import Mismatch, Subject
from differential.tensors import generate
from ir_opt import passes

SPLIT, IN_PLACE, FORWARD = "split-buffer-lifetimes", "reuse-buffers-in-place", "forward-copies"
FOLD, FUSE = "fold-producers", "fuse-elementwise"
ACCESS, INLINE = "analysis.access", "passes.inline"


@pytest.fixture(scope="module", autouse=True)
def all_passes_imported():
    """One that is imported while a function is replaced would keep the wrong one."""
    for module in walk_packages(passes.__path__, "ir_opt.passes."):
        resolve_name(module.name)


@cache
def subject(seed):
    return Subject(generate(seed))


# Each of these takes the right function, and gives a wrong one.


def always(answer):
    return lambda right: lambda *arguments: answer


def from_zero_by_one(extent):
    return lambda counter: extent(counter._replace(lower=0, step=1))


def in_any_order(dense_order):
    return lambda pattern: dense_order(pattern) and ()


def only_itself(may_alias):
    return lambda dependences, a, b, at: a is b


def never(may_change):
    return False


def of_the_first_loop(make_index):
    return lambda maker, constant, loop: make_index(maker, 0, 0)


def of_the_first_dimension(size_source):
    return lambda buffer, dimension: size_source(buffer, 0)


def readers_write_nothing(memory):
    def wrong(graph, op, dependences):
        touched, is_reading = memory(graph, op, dependences)
        return {key: writes and not is_reading for key, writes in touched.items()}, is_reading

    return wrong


# For each false belief: the pass that it misleads, the function that is replaced, and how.
BELIEFS = {
    "a part is the whole": (SPLIT, f"{ACCESS}.coverage.covers", always(True)),
    "no nest skips an element": (SPLIT, f"{ACCESS}.footprints._extent", from_zero_by_one),
    "no loop is empty": (SPLIT, f"{ACCESS}.coverage._runs", always(True)),
    "a nest reads only what it wrote": (SPLIT, f"{ACCESS}.coverage._reads_back", always(True)),
    "no read is permuted": (IN_PLACE, f"{ACCESS}.coverage.dense_order", in_any_order),
    "no views overlap": (FORWARD, f"{ACCESS}.coverage._are_apart", always(True)),
    "no arguments alias": (FORWARD, f"{ACCESS}.dependences.Dependences.may_alias", only_itself),
    "the source of a copy stays": (FORWARD, f"{ACCESS}.dependences.Contact.may_change", never),
    "a target is idle": (FORWARD, "passes.reuse.forward._Forwarder._fills_to_hoist", always([])),
    "a target takes no room": (FORWARD, "passes.reuse.forward._Forwarder._fits", always(True)),
    "the source of a fold stays": (FOLD, f"{ACCESS}.dependences.Contact.may_change", never),
    "any operands bound the loops": (FOLD, f"{INLINE}.into_ops.IntoOp._has_the_same_loops", always(True)),
    "no reader writes a source": (FUSE, f"{INLINE}.into_ops.IntoOp._reads_before_it_writes", always(True)),
    "all counters are alike": (FUSE, f"{INLINE}.into_ops.make_index", of_the_first_loop),
    "only fills write": ("reorder-ops", "passes.schedule.graph.DependenceGraph._memory", readers_write_nothing),
    "no turn reads old scratch": ("sink-into-loops", f"{ACCESS}.coverage.overwrites", always(True)),
    "carried scratch is dead": ("hand-over-loop-buffers", "passes.frees.carried_scratch._outlasts", always(False)),
    "all sizes are alike": ("resolve-buffer-sizes", "passes.reuse.sizes.size_source", of_the_first_dimension),
    "the peak has room": ("share-buffers", "analysis.peak.levels.Levels.estimated_bytes", always(0)),
}


def fails(seed, pass_name):
    try:
        subject(seed).check(pass_name)
    except Mismatch:
        return True
    return False


@pytest.mark.parametrize("belief", BELIEFS)
def test_a_false_belief_is_caught(belief, monkeypatch):
    pass_name, path, spoil = BELIEFS[belief]
    monkeypatch.setattr(f"ir_opt.{path}", spoil(resolve_name(f"ir_opt.{path}")))
    seed = next((seed for seed in range(1000) if fails(seed, pass_name)), None)
    assert seed is not None, "no program shows the broken rule"
    monkeypatch.undo()
    subject(seed).check(pass_name)
