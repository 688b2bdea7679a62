"""Judges the lifetime checker by the oracle: it must pass right programs, and find the faults planted in them.

`python -m differential.lifetimes` prints the share that it finds of each kind, and exits 1 if one is too low.
"""

import sys
from collections import Counter
from itertools import product, takewhile
from random import Random

import click

from differential.generator import INPUTS, generate
from differential.oracle import Fault, execute
from ir_opt import Module
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.rewriter import clone_operation
from ir_opt.passes.manager import Watcher, run_passes
from ir_opt.passes.pipeline import parse_pipeline

CHECKER = "check-buffer-lifetimes"
LEAST_SHARE_FOUND = 0.95
_ALL_INPUTS = list(product(*[range(2)] * 3, *[range(4)] * 2))


def findings(module, severity):
    """The checker's errors, or its warnings."""
    diagnostics, watcher = [], Watcher()
    watcher.report = diagnostics.append
    run_passes(parse_pipeline(f"builtin.module({CHECKER})"), module.operation, watcher)
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == severity]


def leaks(module, inputs=INPUTS):
    return any(outcome.leaked_bytes.total() for outcome in execute(module.operation, inputs))


def false_alarms(module):
    """For a program that makes no memory error, though it may leak."""
    warnings = findings(module, "warning")
    return findings(module, "error") + ([] if warnings and leaks(module, INPUTS + _ALL_INPUTS) else warnings)


def _free_early(free, random):
    """Anywhere above in its block, below the definitions of its operands."""
    definers = {value.defining_op for value in free.operands}
    above = [op for op in free.block if op.is_before_in_block(free)]
    if places := list(takewhile(lambda op: op not in definers, reversed(above))):
        free.move_before(random.choice(places))


def _free_twice(free, random):
    """Anywhere below in its block."""
    places = [op for op in free.block if free.is_before_in_block(op)]
    free.clone(InsertionPoint(random.choice(places)))


PLANTS = {"early": _free_early, "double": _free_twice, "missing": lambda free, random: free.erase()}


def _frees(module):
    ops = module.operation.walk()
    return [op for op in ops if op.name in ("memref.dealloc", "bufferization.dealloc") and not op.results]


def _shows(kind, module):
    try:
        return leaks(module) and kind == "missing"
    except Fault as fault:
        return kind != "missing" and str(fault) in ("use after free", "double free")


def planted(module, kind, seed):
    """A copy with one fault that the oracle confirms, or None if a few tries give none."""
    random, count = Random(seed), len(_frees(module))
    for number in random.sample(range(count), min(count, 4)):
        copy = Module(clone_operation(module.operation))
        PLANTS[kind](_frees(copy)[number], random)
        if _shows(kind, copy):
            return copy
    return None


def search_for_plants(seeds):
    """How many faults of each kind were planted, and the seeds of those that the checker missed."""
    counts, missed = Counter(), {kind: [] for kind in PLANTS}
    for seed in seeds:
        module = Module.parse(generate(seed))
        for kind in PLANTS:
            if (kind != "missing" or not leaks(module)) and (wrong := planted(module, kind, seed)):
                counts[kind] += 1
                if not findings(wrong, "warning" if kind == "missing" else "error"):
                    missed[kind].append(seed)
    return counts, missed


@click.command(help=__doc__)
@click.option("--programs", default=1000, show_default=True, help="How many programs to write.")
@click.option("--seed", default=0, show_default=True, help="That of the first program; the others count up.")
@click.option("--show", type=click.Choice(list(PLANTS)), help="Only print the first program, with such a fault.")
def main(programs, seed, show):
    if show:
        print(planted(Module.parse(generate(seed)), show, seed))
        return
    counts, missed = search_for_plants(range(seed, seed + programs))
    shares = {kind: 1 - len(missed[kind]) / count for kind, count in counts.items()}
    for kind, share in shares.items():
        print(f"{kind}: found {share:.1%} of {counts[kind]}; missed in seeds {missed[kind]}")
    sys.exit(min(shares.values()) < LEAST_SHARE_FOUND)


if __name__ == "__main__":
    import differential.check  # noqa: F401 - it declares the library

    main()
