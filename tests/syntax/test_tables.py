"""The parser's tables ship beside the grammars."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from ir_opt.syntax.make_tables import STARTS, tables_text

ROOT = Path(__file__).parents[2]
PARSE = "import ir_opt; print(ir_opt.Module.parse('func.func private @f(memref<2xf32>)'))"


@pytest.mark.parametrize("grammar", STARTS)
def test_tables_are_current(grammar):
    shipped = (ROOT / "grammar" / f"{grammar}.json").read_text()
    assert shipped == tables_text(grammar), "run: python -m ir_opt.syntax.make_tables grammar"


def test_parsing_loads_no_pickle_and_keeps_no_cache(tmp_path):
    forbid = "import pickle; pickle.load = pickle.loads = pickle.Unpickler = None; "
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert "@f(memref<2xf32>)" in subprocess.check_output(
        [sys.executable, "-c", forbid + PARSE], env=environment, text=True
    )
    assert not list(tmp_path.iterdir())


def test_a_clone_finds_its_grammars_with_nothing_installed():
    """`-S` leaves out the hook by which an editable install finds `grammar/`."""
    environment = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
    output = subprocess.check_output([sys.executable, "-S", "-c", PARSE], cwd=ROOT, env=environment, text=True)
    assert "@f(memref<2xf32>)" in output
