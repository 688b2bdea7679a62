"""What the quick runs of each kind of program share."""

import pytest

from differential.check import Mismatch


def count_changed(kind, subject, seeds, name):
    """How many programs gave the check something to compare. A mismatch fails the test, and says how to see it."""
    changed = 0
    for seed in seeds:
        try:
            changed += subject(seed).check(name)
        except Mismatch as mismatch:
            command = f"python -m differential --kind {kind} --programs 1 --seed {seed} --pass {name}"
            pytest.fail(f"{mismatch}\nSee: {command}")
    return changed
