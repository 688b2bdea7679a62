"""The quick run of the lifetime checker, and of the alias checks that mlir-opt writes."""

import re

import pytest

from differential.check import LIVENESS, Mismatch, Subject
from differential.generator import generate
from differential.lifetimes import CHECKER, search_for_plants

SEPARATOR = "// -----\n"
PIPELINE = "--buffer-deallocation-pipeline"


def test_no_false_alarm():
    for seed in range(60):
        try:
            Subject(generate(seed)).check(CHECKER)
        except Mismatch as mismatch:
            pytest.fail(f"{mismatch}\nSee: python -m differential --programs 1 --seed {seed} --pass {CHECKER}")


def test_planted_faults_are_found():
    """The sample is too small to show the 95% of the long run."""
    counts, missed = search_for_plants(range(50))
    for kind, seeds in missed.items():
        assert counts[kind] >= 25
        assert len(seeds) <= 0.1 * counts[kind], f"{kind} frees were missed"


@pytest.mark.parametrize(
    "flags", [[PIPELINE], [f"{PIPELINE}=private-function-dynamic-ownership"], [PIPELINE, "--convert-scf-to-cf"]]
)
def test_on_the_alias_checks_of_mlir_opt(flags, mlir_opt):
    """It takes programs with no frees, in which no buffer escapes and control flow is structured."""
    refused = "bufferization.dealloc|realloc|async|unrealized|indirect|memref<memref|pointer|assume_alignment| cf[.]"
    refused += "|@random_|[.]parallel|forall|affine[.]if|affine[.]for.*iter_args"
    texts = [text for text in map(generate, range(150)) if not re.search(refused, text)]
    stripped = re.sub(r".*memref.dealloc.*\n", "", SEPARATOR.join(texts))
    rewritten = mlir_opt(stripped, "--split-input-file", *flags).split(SEPARATOR)
    subjects = [Subject(text) for text in rewritten if "call @dealloc_helper" in text]
    assert subjects
    for subject in subjects:
        subject.check(CHECKER)
        assert "call @dealloc_helper" not in str(subject.transformed(LIVENESS))
