"""The quick run of `--fit-memory`, and the proof that it would notice a wrong slice."""

from collections import Counter

import pytest

from differential import generator, tensors
from differential.check import Mismatch
from differential.fitting import FIT, Fitted
from differential.tensors import networks
from ir_opt.passes.fit import budget, cuts, groups, splits, writing
from ir_opt.passes.fit.plans import Loop


def fitted(kind, generate, seed):
    """The modules in which something was sliced or recomputed."""
    subject = Fitted(generate(seed), seed)
    try:
        subject.check()
    except Mismatch as mismatch:
        pytest.fail(f"{mismatch}\nSee: python -m differential --kind {kind} --programs 1 --seed {seed} --pass {FIT}")
    return subject.results


def has_parts(loop):
    """Two members each write a part of one buffer, from different places on."""
    parts = {
        (task.outputs[0].buffer, span.low)
        for task, span in loop.group.members
        if task.outputs[0].value is not task.outputs[0].buffer.root
    }
    return len(parts) > len(dict(parts))


def features(reading, program, steps):
    """Of the plan for one block."""
    loops = [step for step in steps if isinstance(step, Loop)]
    members = [member for loop in loops for member in loop.group.members]
    owner = reading.block.owner
    found = {
        "a loop": loops,
        "a halo": any(span.halo for _, span in members),
        "a border": any(span.low < 0 for _, span in members),
        "a concatenation": any(map(has_parts, loops)),
        "a reduction": any(span.along not in task.outputs[0].cuts for task, span in members),
        "a remainder": any(loop.group.turns % loop.thickness for loop in loops),
        "a reshape": any(span.rate != 1 for loop in loops for span in loop.group.scratch.values()),
        "a nested loop": any(isinstance(step, Loop) for loop in loops for step in loop.steps),
        "a takeover": any(loop.takeovers for loop in loops),
        "a counter": any(op.name == "linalg.index" for task, _ in members for op in task.op.walk()),
        "a dynamic size": any(None in buffer.shape for loop in loops for buffer in loop.group.scratch),
        "in an old loop": loops and owner.name == "scf.for",
        "in a callee": loops and owner.name == "func.func" and owner.symbol_name.startswith("helper"),
        "a recomputation": program is not reading.program,
    }
    return {name: bool(is_there) for name, is_there in found.items()}


@pytest.fixture
def written(monkeypatch):
    """How many of the plans that were written had each feature."""
    tally, write = Counter(), writing.BlockWriter.write

    def counting(writer, program, steps, target):
        tally.update(features(writer._reading, program, steps))
        return write(writer, program, steps, target)

    def planning(targets, planning, context):
        plan = splits.plan_with_splits(targets, planning, context)
        tally["a buffer in parts"] += context.statistics["buffers split into parts"]
        return plan

    monkeypatch.setattr(budget, "plan_with_splits", planning)
    monkeypatch.setattr(writing.BlockWriter, "write", counting)
    return tally


def test_networks_behave_as_before(written):
    """It goes on until each feature has been met."""
    changed = 0
    for seed in range(300):
        changed += bool(fitted("network", networks.generate, seed))
        if seed >= 30 and all(written.values()):
            break
    assert changed >= 0.3 * seed
    assert [feature for feature, count in written.items() if not count] == []


def test_a_split_is_made_only_if_it_lowers_the_peak(monkeypatch):
    """Of static programs, since the plan for a dynamic size is for a large one."""
    seeds = [seed for seed in range(250) if networks.projected in networks._Style(seed).weights]
    programs = {seed: text for seed in seeds if "?" not in (text := networks.generate(seed))}
    results = {seed: Fitted(text, seed).lowest() for seed, text in programs.items()}
    monkeypatch.setattr(splits, "has_parts", lambda *arguments: False)
    for seed, (peak, has_split) in results.items():
        unsplit, _ = Fitted(programs[seed], seed).lowest()
        assert peak < unsplit if has_split else peak <= unsplit, f"seed {seed}"
    assert any(has_split for _, has_split in results.values())


@pytest.mark.parametrize(("kind", "generate"), [("tensor", tensors.generate), ("control", generator.generate)])
def test_other_programs_behave_as_before(kind, generate):
    for seed in range(20):
        fitted(kind, generate, seed)


def test_mlir_accepts_the_results(mlir_opt):
    results = [str(each) for seed in range(15) for each in fitted("network", networks.generate, seed)]
    assert mlir_opt("// -----\n".join(results), "--split-input-file").count("@kernel(") >= 2 * len(results) > 0


# Each of these takes the right function, and gives a wrong one.


def any_reduction(cuts_of):
    def wrong(map, sizes, is_output):
        found, refused = cuts_of(map, sizes, is_output)
        return found, cuts_of(map, sizes, False)[1] if found else refused

    return wrong


def one_row_short(union):
    """Of what neighbouring views need together."""

    def wrong(a, b):
        both = union(a, b)
        return both._replace(high=both.high - 1) if both and both.halo else both

    return wrong


def window_one_row_short(need_of):
    def wrong(access, span):
        need = need_of(access, span)
        return need._replace(high=need.high - 1) if need and need.halo > span.halo else need

    return wrong


BELIEFS = {
    "any reduction can be cut": (cuts, "_cuts_of", any_reduction),
    "a window needs a row less": (groups, "need_of", window_one_row_short),
    "a stencil needs a row less": (groups, "union", one_row_short),
    "each slice counts from 0": (writing, "_shift_counters", lambda right: lambda *arguments: None),
}


def is_wrong(seed):
    """It shows in what the program does, not in an error of the pass."""
    try:
        Fitted(networks.generate(seed), seed).check()
    except Mismatch as mismatch:
        return mismatch.kind != "error" and not mismatch.kind.startswith(("budget", "higher"))
    return False


@pytest.mark.parametrize("belief", BELIEFS)
def test_a_false_belief_is_caught(belief, monkeypatch):
    module, name, spoil = BELIEFS[belief]
    monkeypatch.setattr(module, name, spoil(getattr(module, name)))
    seed = next((seed for seed in range(300) if is_wrong(seed)), None)
    assert seed is not None, "no program shows the broken rule"
    monkeypatch.undo()
    fitted("network", networks.generate, seed)
