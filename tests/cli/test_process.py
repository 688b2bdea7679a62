"""What only a real process shows: exit codes, signals, locales, pipes and terminals."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import sys

import pytest
import toy_passes

VICTIM = "func.func @victim() {\n  return\n}\n"


@pytest.fixture
def terminal():
    """The descriptor that a process writes to, and a function that reads until some text has come."""
    ours, theirs = pty.openpty()

    def read_until(text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([ours], [], [], 60)[0], f"nothing more came after {seen}"
            seen += os.read(ours, 4096)
        return seen.decode()

    yield theirs, read_until
    os.close(ours)
    os.close(theirs)


@contextlib.contextmanager
def stuck_in_a_pass(folder, stderr):
    """The pass ends when its standard input does."""
    (folder / "in.mlir").write_text(VICTIM)
    with subprocess.Popen(
        [sys.executable, toy_passes.__file__, "in.mlir", "--misbehave=how=wait", "-o", "in.mlir"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        assert process.stdout.readline() == b"waiting\n"
        yield process


@pytest.mark.parametrize(("arguments", "stdin", "code"), [(["-"], VICTIM, 0), ([], "oops", 1), (["--oops"], "", 1)])
def test_exit_codes(ir_opt_command, arguments, stdin, code):
    result = ir_opt_command(*arguments, stdin=stdin)
    assert result.returncode == code
    assert ("error:" in result.stderr) == bool(code)
    assert "Traceback" not in result.stderr


def test_text_is_utf8_in_an_ascii_locale(ir_opt_command, tmp_path):
    path = tmp_path / "mon modèle.mlir"
    path.write_text('my.op "é"\n// -----\noops "ü"', encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
    result = ir_opt_command(path, "--split-input-file", env=ascii_only)
    assert 'my.op "é"' in result.stdout
    assert "mon modèle.mlir:3:1: error:" in result.stderr
    assert 'oops "ü"' in result.stderr


def test_dev_stdout_appends_where_the_shell_appends(ir_opt_command, tmp_path):
    log = tmp_path / "log"
    log.write_text("old\n")
    with log.open("a") as stdout:
        assert ir_opt_command("-o", "/dev/stdout", stdout=stdout).returncode == 0
    assert log.read_text() == "old\nmodule {\n}\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_help_on_a_full_disk_is_no_internal_error(ir_opt_command):
    with open("/dev/full", "w") as full:
        result = ir_opt_command("--help", stdout=full)
    assert result.stderr.startswith("ir-opt: error: cannot write '<stdout>'")


def test_a_closed_pipe_ends_it_quietly(ir_opt_command):
    reader, writer = os.pipe()
    os.close(reader)
    result = ir_opt_command(stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")


def test_ctrl_c_ends_it_quietly_and_leaves_the_file(tmp_path):
    with stuck_in_a_pass(tmp_path, subprocess.PIPE) as process:
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
        assert process.returncode == -signal.SIGINT
    assert [path.read_text() for path in tmp_path.iterdir()] == [VICTIM]


@pytest.mark.parametrize(
    ("term", "no_color", "is_coloured"), [("xterm", "", True), ("xterm", "1", False), ("dumb", "", False)]
)
def test_colour_on_a_terminal(ir_opt_command, terminal, term, no_color, is_coloured):
    descriptor, read_until = terminal
    ir_opt_command(stdin="oops", stderr=descriptor, env={"TERM": term, "NO_COLOR": no_color})
    os.write(descriptor, b"THE END")
    shown = read_until("THE END")
    assert "error:" in shown
    assert ("\x1b[31m" in shown) == is_coloured


def test_a_long_run_shows_progress_on_a_terminal_and_erases_it(tmp_path, terminal):
    descriptor, read_until = terminal
    with stuck_in_a_pass(tmp_path, descriptor) as process:
        read_until(" s, running misbehave (pass 1 of 1)")
        process.stdin.close()
        assert process.wait() == 0
    os.write(descriptor, b"THE END")
    assert read_until("THE END").endswith("\r\x1b[KTHE END")


def test_a_plain_run_imports_nothing_optional(ir_opt_command):
    stderr = ir_opt_command(stdin=VICTIM, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in stderr.splitlines()}
    assert "ir_opt.cli.driver" in imported
    assert not imported & {"matplotlib", "importlib.metadata", "tomllib", "difflib"}
    assert not imported & {f"ir_opt.cli.{name}" for name in ("expectations", "measurements", "pass_help", "signals")}


SIGNAL_WHILE_WRITING = """
import signal, sys
from ir_opt.cli import main, outputs

number = signal.Signals[sys.argv.pop()]
signal.signal(number, getattr(signal, sys.argv.pop()))
write = outputs.write_pieces

def interrupted(file, pieces):
    write(file, pieces)
    if "module" in "".join(pieces):
        signal.raise_signal(number)

outputs.write_pieces = interrupted
main()
"""


def signal_while_writing(folder, handler, name):
    """When the report is complete, and the output nearly so."""
    for file in ("in.mlir", "report.json"):
        (folder / file).write_text(VICTIM)
    arguments = "in.mlir", "-o", "in.mlir", "--memory-report=report.json", handler, name
    return subprocess.run([sys.executable, "-c", SIGNAL_WHILE_WRITING, *arguments], cwd=folder, capture_output=True)


@pytest.mark.parametrize(
    ("handler", "name"),
    [*(("SIG_DFL", name) for name in ("SIGTERM", "SIGHUP", "SIGALRM", "SIGUSR1")), ("default_int_handler", "SIGINT")],
)
def test_a_signal_while_writing_leaves_the_old_files_and_no_draft(tmp_path, handler, name):
    result = signal_while_writing(tmp_path, handler, name)
    assert (result.returncode, result.stderr) == (-signal.Signals[name], b"")
    assert [path.read_text() for path in tmp_path.iterdir()] == [VICTIM, VICTIM]


def test_a_hangup_stays_ignored_under_nohup(tmp_path):
    assert signal_while_writing(tmp_path, "SIG_IGN", "SIGHUP").returncode == 0
    assert (tmp_path / "in.mlir").read_text().startswith("module")


CTRL_C_AT_THE_FIRST_LARGE_IMPORT = """
import signal, sys

SMALL = {"ir_opt", "ir_opt._wiring", "ir_opt.ir", "ir_opt.ir.hooks", "ir_opt.cli", "__future__", "atexit", "gc"}
signal.signal(signal.SIGINT, signal.default_int_handler)

class Interrupter:
    def find_spec(name, path, target):
        if name not in SMALL:
            sys.meta_path.remove(Interrupter)
            signal.raise_signal(signal.SIGINT)

sys.meta_path.insert(0, Interrupter)
from ir_opt.cli import main
main()
"""


def test_ctrl_c_during_start_up_is_quiet():
    result = subprocess.run([sys.executable, "-c", CTRL_C_AT_THE_FIRST_LARGE_IMPORT], input=b"", capture_output=True)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")
