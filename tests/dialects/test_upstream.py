"""The rows for upstream ops, against the real mlir-opt."""

import pkgutil
from pathlib import Path

import pytest

from ir_opt import dialects

PASS = "--optimize-allocation-liveness"
FILES = [path for path in sorted(Path(__file__).parent.glob("*.mlir")) if "--load-ops" not in path.read_text()]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_generic_form_gives_the_same_frees(path, mlir_opt, ir_opt_command):
    def optimized(text):
        result = ir_opt_command(PASS, stdin=text)
        assert result.returncode == 0, result.stderr
        return mlir_opt(result.stdout)

    text = path.read_text()
    expected = optimized(text)
    assert expected != mlir_opt(text)
    assert optimized(mlir_opt(text)) == expected
    assert optimized(mlir_opt(text, "--mlir-print-op-generic")) == expected


def test_every_dialect_file_loads_on_first_use():
    modules = {module.name for module in pkgutil.iter_modules(dialects.__path__)}
    assert modules - {"support", "user"} == set(dialects._FILES.values())
