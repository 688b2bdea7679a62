import re
from pathlib import Path

import pytest

from ir_opt import __version__
from ir_opt.cli.options import command
from ir_opt.passes.registry import PASSES


@pytest.mark.parametrize("arguments", ["-o out", "-o=out", "--o out", "--o=out", "-o other -o out"])
def test_spellings_of_the_output_option(run, arguments):
    assert run("in.mlir", *arguments.split()) == (True, "", "")
    assert "@victim" in Path("out").read_text()


@pytest.mark.parametrize(
    ("arguments", "is_generic"),
    [
        ("-mlir-print-op-generic", True),
        ("--mlir-print-op-generic", True),
        ("--mlir-print-op-generic=true", True),
        ("--mlir-print-op-generic=1", True),
        ("--mlir-print-op-generic=false", False),
        ("--mlir-print-op-generic -mlir-print-op-generic=0", False),
    ],
)
def test_spellings_of_a_switch(run, arguments, is_generic):
    assert ('"func.func"' if is_generic else "func.func @victim") in run(*arguments.split(), "in.mlir").out


@pytest.mark.parametrize(
    "flag", ["--split-input-file", "--verify-diagnostics", "--verify-each", "--allow-unregistered-dialect", "--tag"]
)
def test_an_optional_value_never_takes_the_next_argument(run, flag):
    assert "@victim" in run(flag, "in.mlir").out


def test_a_file_may_start_with_a_dash_after_two_dashes(run):
    Path("in.mlir").rename("-tag")
    assert "@victim" in run("--", "-tag").out


def test_passes_run_in_the_order_given_and_may_repeat(run):
    pipeline = "builtin.module(func.func(tag{text=b}))"
    outcome = run(
        "--tag=text=a", "-p", pipeline, "in.mlir", "-tag", f"--pass-pipeline={pipeline}", "--tag=text=c upper"
    )
    assert 'trail = "abxbC"' in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-optimize-alloc", "unknown option '-optimize-alloc'; did you mean '--optimize-allocation-liveness'?"),
        ("--split-imput-file=x", "unknown option '--split-imput-file'; did you mean '--split-input-file'?"),
        ("--canonicalize", "unknown option '--canonicalize'; see ir-opt --help"),
        ("--explain=maybe", "option '--explain' takes true or false, not 'maybe'"),
        ("--verify-diagnostics=some", "'some' is not one of"),
        ("-o", "option '-o' needs a value"),
        ("-o --tag", "option '-o' needs a value"),
        ("more.mlir", "expected one input file, but got 'in.mlir', 'more.mlir'"),
        ("--tag=txet=a", "pass 'tag' has no option 'txet'; did you mean 'text'?"),
        ("-p=func.func(tag)", "can't run 'func.func' pass manager on 'builtin.module' op"),
        ("--load-ops=missing.toml", "missing.toml"),
    ],
)
def test_a_wrong_command_line_is_one_error(run, arguments, message):
    succeeded, out, err = run("in.mlir", *arguments.split())
    assert (succeeded, out) == (False, "")
    assert err.startswith("ir-opt: error: ")
    assert message in err
    assert sorted(path.name for path in Path().iterdir()) == ["in.mlir"]


def test_version(run):
    assert run("--version") == (True, f"ir-opt {__version__}\n", "")


@pytest.mark.parametrize("flag", ["-h", "-help", "--help"])
def test_help_lists_passes_with_their_options(run, flag):
    succeeded, out, _ = run(flag)
    assert succeeded
    assert "--split-input-file[=MARKER]" in out
    assert all(f"--{name} " in out.replace("\n", " ") for name in PASSES)
    assert re.search(r"--tag +Appends to each function's `trail`\.\n +text=STR +What to append\. Default: x\.\n", out)
    assert "not part of the help" not in out


def test_help_puts_the_jobs_first_and_states_a_shared_option_once(run):
    out = run("--help").out
    sections = {part.partition(":\n")[0]: re.findall(r"^  (--[\w-]+)", part, re.M) for part in out.split("\n\n")}
    assert sections["Free early"] == ["--optimize-allocation-liveness"]
    assert "--fuse-elementwise" in sections["Stages of --minimize-peak-memory"]
    assert sections["Other passes"] == ["--apply-patterns"]
    assert "--tag" in sections["Passes of plug-ins"]
    listed = [flag for flags in sections.values() for flag in flags if flag[2:] in PASSES]
    assert sorted(listed) == sorted(f"--{name}" for name in PASSES)
    assert listed.index("--fit-memory") < listed.index("--fuse-elementwise") < listed.index("--buffer-hoisting")
    assert out.count("conservative=") == 1


def test_the_manual_names_every_option_and_pass():
    manual = (Path(__file__).parents[2] / "docs" / "options.md").read_text()
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("-")]
    flags += [f"--{name}" for name, entry in PASSES.items() if isinstance(entry, str)]
    assert [flag for flag in flags if not re.search(rf"`{flag}[`=\[ ]", manual)] == []
