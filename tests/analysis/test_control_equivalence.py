"""Traces against their definition, on random control-flow graphs."""

import random
from itertools import pairwise

import pytest

from ir_opt import Module
from ir_opt.analysis.flow.order import ProgramOrder


def random_function(rng):
    count = rng.randint(2, 9)
    lines = ["func.func @f(%c: i1) {"]
    for number in range(count):
        near = min(number + 1, count - 1)
        a, b = (rng.choice([near, rng.randrange(1, count)]) for _ in range(2))
        ends = ["return", f"cf.br ^b{a}", f"cf.br ^b{a}", *[f"cf.cond_br %c, ^b{a}, ^b{b}"] * 3]
        lines += [f"^b{number}:" if number else "", "return" if number == count - 1 else rng.choice(ends)]
    module = Module.parse("\n".join([*lines, "}"]))
    return module.body.first


def reached(start, avoiding):
    """The blocks that can run after `start` and before the next run of `avoiding`."""
    found, pending = set(), list(start.successors)
    while pending:
        block = pending.pop()
        if block is not avoiding and block not in found:
            found.add(block)
            pending += block.successors
    return found


@pytest.mark.parametrize("seed", range(4))
def test_blocks_of_a_trace_run_in_turn_and_enclose_what_runs_between(seed):
    rng, pairs = random.Random(seed), 0
    for _ in range(100):
        function = random_function(rng)
        order, entry = ProgramOrder(function), function.regions[0].blocks[0]
        for trace in {tuple(order.trace(block)) for block in order.starts}:
            for a, b in pairwise(trace):
                pairs += 1
                between = reached(a, avoiding=b)
                assert a not in between, "the first can repeat without the second"
                assert b not in reached(b, avoiding=a), "the second can repeat without the first"
                assert all(block.successors for block in between), "the second can be skipped"
                assert a is entry or b not in reached(entry, avoiding=a), "the first can be skipped"
                assert all(order.starts[a] < order.starts[block] < order.starts[b] for block in between)
    assert pairs > 50
