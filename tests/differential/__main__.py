"""The long run. It prints each failing seed with a reduced program, and exits 1 if there is one."""

import sys
from collections import Counter
from functools import partial
from multiprocessing import Pool

import click

from differential import generator, tensors
from differential.check import CHECKS, REPORT, Mismatch, Subject
from differential.fitting import FIT, Fitted
from differential.insertion import INSERT, SHARES, Leaky, stripped
from differential.lifetimes import CHECKER
from differential.reduce import reduce
from differential.tensors import networks
from ir_opt import Module

GENERATORS = {"control": generator.generate, "tensor": tensors.generate, "network": networks.generate}

_INSERTIONS = {f"{INSERT} ({name} stripped)": share for name, share in SHARES.items()}

_VERDICTS = {REPORT: ("with no bound promised", "compared"), CHECKER: ("with no false alarm", "")}
_VERDICTS[FIT] = "only minimized", "sliced or recomputed"


def _verdicts(generate, passes, seed):
    try:
        module = Module.parse(generate(seed))
        subject = Subject(module) if set(passes) - {*_INSERTIONS, FIT} else None
        fitted = Fitted(module, seed) if FIT in passes else None
        leaky = {name: Leaky(stripped(module, share, seed)) for name, share in _INSERTIONS.items() if name in passes}
    except Exception as error:
        raise RuntimeError(f"the program of seed {seed} is wrong before any pass") from error
    verdicts = {}
    for name in passes:
        try:
            idle, busy = _VERDICTS.get(name, ("unchanged", "changed"))
            judge = fitted if name == FIT else subject
            verdicts[name] = leaky[name].check() if name in leaky else busy if judge.check(name) else idle
        except Mismatch as mismatch:
            verdicts[name] = f"failed ({mismatch.kind})"
    return seed, verdicts


def _explain(generate, seed, name):
    if name in _INSERTIONS:
        text, mismatch = reduce(str(stripped(Module.parse(generate(seed)), _INSERTIONS[name], seed)), INSERT, Leaky)
    else:
        text, mismatch = reduce(generate(seed), name, partial(Fitted, seed=seed) if name == FIT else Subject)
    print(f"// {mismatch}\n{text}", flush=True)
    if mismatch.after is not None:
        print(f"// After --{name}:\n{mismatch.after}", flush=True)


@click.command(help=__doc__)
@click.option(
    "--kind",
    default="control",
    show_default=True,
    type=click.Choice(list(GENERATORS)),
    help="Programs full of aliases and control flow, chains of tensor ops, or longer ones that are worth slicing.",
)
@click.option("--programs", default=1000, show_default=True, help="How many programs to write.")
@click.option("--seed", default=0, show_default=True, help="That of the first program; the others count up.")
@click.option(
    "--pass", "passes", multiple=True, type=click.Choice([*CHECKS, INSERT, FIT]), help="Check only this; repeatable."
)
@click.option("--jobs", default=1, show_default=True, help="How many processes to use.")
@click.option("--show", is_flag=True, help="Only print the first program.")
def main(kind, programs, seed, passes, jobs, show):
    generate = GENERATORS[kind]
    if show:
        print(generate(seed), end="")
        return
    names = (each for name in passes or [*CHECKS, INSERT, FIT] for each in (_INSERTIONS if name == INSERT else [name]))
    tallies = {name: Counter() for name in names}
    seeds = range(seed, seed + programs)
    with Pool(jobs) as pool:
        for number, verdicts in pool.imap(partial(_verdicts, generate, list(tallies)), seeds, 16):
            for name, verdict in verdicts.items():
                tallies[name][verdict] += 1
                if verdict.startswith("failed"):
                    print(f"// Seed {number}: --{name} {verdict}", flush=True)
                    if tallies[name][verdict] == 1:  # Reducing is slow, so once for each kind.
                        _explain(generate, number, name)
    for name, tally in tallies.items():
        print(f"{name}: " + ", ".join(f"{count} {verdict}" for verdict, count in sorted(tally.items())))
    failures = sum(count for tally in tallies.values() for verdict, count in tally.items() if "failed" in verdict)
    print(f"{programs} programs from seed {seed}: {failures} failures")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
