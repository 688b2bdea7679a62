"""The worked example of docs/arena.md, run as it is written."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.skipif(not shutil.which("mlir-runner-22"), reason="needs mlir-runner-22 (Debian: mlir-22-tools)")
def test_the_network_runs_with_no_malloc_and_gives_the_same_bits(tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/arena.md").read_text(), re.DOTALL)[1]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"}

    def run(lines):
        done = subprocess.run(["sh", "-ec", lines], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), re.findall(r"call @(malloc|free)\b", (tmp_path / "lowered.mlir").read_text())

    expected, calls = run("cp examples/mlp.mlir packed.mlir\n" + script.partition("\n")[2])
    assert calls
    assert run(script) == (expected, [])
    assert "scf.for" in (tmp_path / "packed.mlir").read_text()
