"""The passes must do the same to a program in custom form as to the same program in generic form."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import MLIR_OPT
from syntax.reading import MARKER, read

from ir_opt import PassManager

FLAGS = "--split-input-file", "--allow-unregistered-dialect"
TESTS = Path(__file__).parent.parent
PIPELINES = [
    "optimize-allocation-liveness",
    "minimize-peak-memory",
    "buffer-hoisting,buffer-loop-hoisting",
    "promote-buffers-to-stack",
]
ONE_FORM_SAVES_LESS = {
    # Only the generic form shows that the result of an opaque op is a vector, which refers to no buffer.
    ("passes/liveness/safe/xegpu_descriptor.mlir, part 1", "optimize-allocation-liveness"),
    ("passes/liveness/safe/xegpu_descriptor.mlir, part 1", "minimize-peak-memory"),
    # The generic form of linalg.elementwise spells out its identity maps, and any maps rule out working in place.
    ("passes/memory/reuse-buffers-in-place.mlir, part 1", "minimize-peak-memory"),
    # Only the generic form of linalg.fill_rng_2d shows the body that a fusion needs.
    ("passes/fit/counters.mlir, part 3", "minimize-peak-memory"),
}


def printed(texts, *flags):
    """What mlir-opt prints for each text: nothing, if it refuses it."""
    run = subprocess.run([MLIR_OPT, *FLAGS, *flags], input=MARKER.join(texts), capture_output=True, encoding="utf-8")
    return run.stdout.split(MARKER)


@pytest.fixture(scope="module")
def programs(mlir_opt):
    """By name, the custom and the generic print of each lit input that mlir-opt reads."""
    texts = {
        f"{path.relative_to(TESTS).as_posix()}, part {number}": text.removesuffix("\n") + "\n"
        for path in sorted(TESTS.rglob("*.mlir"))
        for number, text in enumerate(re.split("// -----.*", path.read_text(encoding="utf-8")), 1)
    }
    forms = zip(texts, printed(texts.values()), printed(texts.values(), "--mlir-print-op-generic"), strict=True)
    return {name: (custom, generic) for name, custom, generic in forms if custom.strip()}


@pytest.mark.filterwarnings("ignore:.*works on tensors", "ignore:.*frees nothing")
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_passes_give_one_result_for_both_forms(pipeline, programs, mlir_opt):
    def optimized(text):
        module = read(text)
        PassManager.parse(f"builtin.module({pipeline})").run(module.operation)
        return str(module)

    custom, generic = (
        mlir_opt(MARKER.join(map(optimized, texts)), *FLAGS).split(MARKER)
        for texts in zip(*programs.values(), strict=True)
    )
    assert len(programs) > 150
    for name, from_custom, from_generic in zip(programs, custom, generic, strict=True):
        if (name, pipeline) not in ONE_FORM_SAVES_LESS:
            assert from_custom == from_generic, name
