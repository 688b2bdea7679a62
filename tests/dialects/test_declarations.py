"""Declaration files. A declaration lasts as long as its process, so most tests that make one run the tool."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from ir_opt import MLIRError, Module
from ir_opt.dialects.user.declaration_file import OP_KEYS
from ir_opt.dialects.user.declarations import load_ops
from ir_opt.ir import definitions
from ir_opt.ir.interfaces import Allocation, RegionFlow, Repetition

MANUAL = Path(__file__).parents[2] / "docs" / "declaring-ops.md"
PROGRAM = """
func.func private @external(memref<8xf32>)
func.func @f() {
  %a = memref.alloc() : memref<8xf32>
  acme.use %a : memref<8xf32>
  call @external(%a) : (memref<8xf32>) -> ()
  %end = arith.constant true
  memref.dealloc %a : memref<8xf32>
  return
}
"""


@pytest.fixture
def run(tmp_path, ir_opt_command):
    def run(*files, passes=("--optimize-allocation-liveness",)):
        flags = []
        for number, text in enumerate(files):
            (tmp_path / f"{number}.toml").write_text(text)
            flags += ["--load-ops", f"{number}.toml"]
        return ir_opt_command(*flags, *passes, stdin=PROGRAM, cwd=tmp_path)

    return run


def free_moved(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.index("memref.dealloc") < result.stdout.index("%end")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('[ops."d.a"]\n# keep = 1\n  keep = [0]', "3:3", "[ops.\"d.a\"]: unknown key 'keep'; did you mean 'keeps'?"),
        ('[ops."d.a"]\nreads = [0]\n[ops."d.b"]\nreads = 0', "4:1", "[ops.\"d.b\"]: 'reads' must be a list of"),
        ('[ops."d.a"]\nzzz = 1', "2:1", "the keys are reads, writes,"),
        ('[ops."d.a"]\nreads = [true]', "2:1", "'reads' must be a list of"),
        ('[ops."d.a"]\nreads = "source"', "2:1", "'reads' must be a list of"),
        ('[ops."d.a"]\nviews = [0, 1]', "2:1", "'views' must be a list of one position"),
        ('[ops."d.a"]\nbarrier = 1', "2:1", "'barrier' must be true or false"),
        ('[ops."d.a"]\nrole = ["call"]', "2:1", "'role' must be one of"),
        ('[ops."d.*"]\nrole = "call"', "2:1", "not to a whole dialect"),
        ('[ops]\n"d.a" = { queue = "q" }', "2:11", "'queue' needs 'asynchronous = true'"),
        ('[ops."d.a"]\nallocates = [0]\nviews = [0]', "3:1", "both a view and a new buffer"),
        ('[ops."d.a"]\nfreed_by = "memref.dealloc"', "2:1", "needs 'allocates' to include result 0"),
        ('[ops."d.a"]\nallocates = [0]\nfreed_by = "memref.dim"', "3:1", "not declared with 'frees'"),
        ('[ops."d.a"]\nallocates = [0]\nuninitialized = true\nreads = [0]', "4:1", "cannot have 'reads'"),
        ("[ops.d.a]\nreads = [0]", "1:6", 'goes in quotes, as in [ops."d.a"]'),
        ("[ops.plain]", "1:6", 'expected a name of the form "dialect.op"'),
        ('[ops."d.a*"]', "1:6", 'expected a name of the form "dialect.op"'),
        ('[ops]\n"d.a" = 1', "2:1", "expected a table of keys"),
        ('[functions."@f"]', "1:12", "without its '@'"),
        ('[functions.f]\nrole = "call"', "2:1", "'role' applies only to ops"),
        ('[op."d.a"]', "1:2", "did you mean 'ops'?"),
        ("ops = 3", "1:1", "'ops' must hold tables"),
        ("future = 1\nversion = 2", "2:1", "needs a newer ir-opt"),
        ('version = "1"', "1:1", "'version' must be the integer 1, without quotes"),
        ("version = 1.0", "1:1", "'version' must be the integer 1"),
        ('[ops."d.a"]\nreads = all', "2:9", "invalid TOML: invalid value"),
        ('[ops."d.a"]\nreads = [0,\n', "2:12", "invalid TOML"),
    ],
)
def test_bad_file(tmp_path, text, place, message):
    path = tmp_path / "ops.toml"
    path.write_text(text)
    with pytest.raises(MLIRError) as raised:
        load_ops(path)
    first, line, caret = str(raised.value).splitlines()
    assert first.startswith(f"{path}:{place}: error: ")
    assert message in first
    assert line in text
    assert caret.endswith("^")


def test_missing_file(tmp_path):
    with pytest.raises(MLIRError, match=r"cannot read '.*none\.toml'"):
        load_ops(tmp_path / "none.toml")


def test_bad_file_declares_nothing(tmp_path):
    path = tmp_path / "ops.toml"
    path.write_text('[functions.fine]\n[ops."d.fine"]\n[ops."d.a"]\nallocates = [0]\nfreed_by = "d.fine"')
    with pytest.raises(MLIRError):
        load_ops(path)
    assert not definitions.is_declared("d.fine")
    assert definitions.external_function("fine") is None


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ('[ops."acme.use"]\nreads = [1]', "position 1 in 'reads' is out of range: this 'acme.use' has 1 operand", 5),
        ('[ops."acme.*"]\nkeeps = [-2]', "position -2 in 'keeps' is out of range", 5),
        ('[ops."acme.use"]\nallocates = [0]', "has 0 results", 5),
        ('[ops."acme.use"]\nviews = [0]', "'views' needs a result", 5),
        ("[functions.external]\nwrites = [1]", "this 'func.call' has 1 argument", 6),
    ],
)
def test_position_out_of_range_is_an_error_with_no_pass(run, text, message, line):
    result = run(text, passes=())
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("0.toml:2:1: error: [")
    assert message in result.stderr
    assert f"<stdin>:{line}:3: note: the op is here" in result.stderr


def test_later_file_replaces_the_whole_entry(run):
    pins, looks = '[ops."acme.use"]\nasynchronous = true', '[ops."acme.use"]'
    assert free_moved(run(pins, looks))
    assert not free_moved(run(looks, pins))


def test_own_entry_takes_nothing_from_its_dialect(run):
    family = '[ops."acme.*"]\nasynchronous = true\n'
    assert not free_moved(run(family))
    assert free_moved(run(family + '[ops."acme.use"]\n'))
    assert free_moved(run('[ops."acme.use"]\n' + family))


def test_built_in_op_keeps_its_format_and_its_entry(run):
    result = run('[ops."memref.dealloc"]\nfrees = [0]\nreads = [0]')
    assert not free_moved(result)
    assert "    memref.dealloc %a : memref<8xf32>\n" in result.stdout


def test_declaration_reaches_ir_that_is_already_parsed(tmp_path):
    (tmp_path / "ops.toml").write_text('[ops."acme.*"]\nkeeps = [3]')
    script = f"""
from ir_opt import Module
from ir_opt.dialects.user.declarations import load_ops
module = Module.parse({PROGRAM!r})
load_ops("ops.toml")
module.operation.verify()
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "position 3 in 'keeps' is out of range" in result.stderr


def test_allocator_and_structure_keys(tmp_path):
    path = tmp_path / "ops.toml"
    path.write_text("""
[ops]
"pool.unit" = { role = "module" }
"pool.each" = { regions = "parallel" }
"pool.take" = { allocates = [0], freed_by = "pool.give", uninitialized = true }
"pool.give" = { frees = [0] }
"pool.done" = { role = "terminator" }
""")
    load_ops(path)
    module = Module.parse(
        '"pool.unit"() ({ "pool.each"() ({ %a = "pool.take"() : () -> memref<2xf32> }) : () -> () }) : () -> ()'
    )
    ops = {op.name: op for op in module.operation.walk()}
    assert ops["pool.unit"].has_trait(definitions.Trait.SYMBOL_TABLE)
    assert ops["pool.each"].interface(RegionFlow).repetition is Repetition.PARALLEL
    allocation, buffer = ops["pool.take"].interface(Allocation), ops["pool.take"].result
    free = allocation.build_free(buffer)
    assert (allocation.uninitialized, free.name, list(free.operands)) == (True, "pool.give", [buffer])
    with pytest.raises(MLIRError, match="must be the last operation"):
        Module.parse("func.func @f() {\n  pool.done\n  return\n}")


def test_manual_has_every_key_and_its_examples_load(run):
    manual = MANUAL.read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", manual.partition("## Errors")[0], re.MULTILINE)) == set(OP_KEYS)
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert free_moved(run(*examples))
