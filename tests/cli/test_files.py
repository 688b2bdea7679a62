import codecs
import errno
import io
import os
import stat
from pathlib import Path

import pytest

from ir_opt.cli import outputs
from ir_opt.cli.outputs import write_pieces

CLEAN = """\
// Prüfung
func.func @f(%a: i32) -> i32 attributes {note = "é"} {
  %b = my.op %a {
    my.yield
  } : i32
  return %a : i32
}
// -----
func.func private @g()
"""
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-8-bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16-le": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "tabs": CLEAN.replace("  ", "\t").encode(),
    "no-final-newline": CLEAN.rstrip().encode(),
    "latin-1-comment": CLEAN.encode().replace("ü".encode(), b"\xfc"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_gives_what_the_clean_file_gives(run, way):
    clean = run("in.mlir", "--split-input-file", text=CLEAN)
    assert clean.succeeded
    assert run("in.mlir", "--split-input-file", text=SAVED[way]) == clean


def test_bytes_that_are_not_utf8_survive_in_a_string(run):
    assert 'my.op "\udcff"' in run("in.mlir", text=b'my.op "\xff"\n').out


def test_empty_input_is_an_empty_module(run):
    assert run("in.mlir", text="") == (True, "module {\n}\n", "")


def test_bytecode_gets_the_command_that_converts_it(run):
    succeeded, _, err = run("in.mlir", text=b"ML\xefR\x0d\x00")
    assert not succeeded
    assert "mlir-opt --allow-unregistered-dialect in.mlir" in err


@pytest.mark.parametrize(("path", "code"), [("missing.mlir", errno.ENOENT), (".", errno.EISDIR)])
def test_an_input_that_cannot_be_read(run, path, code):
    assert run(path) == (False, "", f"ir-opt: error: cannot open input file '{path}': {os.strerror(code)}\n")


@pytest.mark.parametrize("path", ["missing/out", "missing/", ".", "in.mlir/out", ""])
def test_an_output_that_cannot_be_written(run, path):
    succeeded, _, err = run("in.mlir", "-o", path)
    assert not succeeded
    assert err.startswith(f"ir-opt: error: cannot write '{path}': ")
    assert os.listdir() == ["in.mlir"]


def test_the_output_may_be_the_input(run):
    assert run("in.mlir", "--tag", "-o", "in.mlir").succeeded
    assert 'trail = "x"' in Path("in.mlir").read_text()
    assert os.listdir() == ["in.mlir"]


@pytest.mark.parametrize("output", ["in.mlir", "new.mlir"])
@pytest.mark.parametrize(
    ("second_chunk", "flags"),
    [
        ("not mlir", []),
        ("func.func @victim() { return }", ["--misbehave=how=crash"]),
        ("func.func @victim() { return }", ["--misbehave=how=invalid", "--verify-each=false"]),
        ("// expected-error {{never}}", ["--verify-diagnostics"]),
    ],
)
def test_a_failure_writes_no_file(run, output, second_chunk, flags):
    text = f"func.func private @fine()\n// -----\n{second_chunk}\n"
    assert not run("in.mlir", "--split-input-file", "-o", output, *flags, text=text).succeeded
    assert Path("in.mlir").read_text() == text
    assert os.listdir() == ["in.mlir"]


def test_a_disk_that_fills_up_leaves_the_old_file(run, monkeypatch):
    def fill_up(file, pieces):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(outputs, "write_pieces", fill_up)
    Path("out").write_text("old")
    assert run("in.mlir", "-o", "out") == (False, "", "ir-opt: error: cannot write 'out': No space left on device\n")
    assert Path("out").read_text() == "old"
    assert sorted(os.listdir()) == ["in.mlir", "out"]


@pytest.mark.parametrize("target_exists", [True, False])
def test_a_symlink_stays_and_its_target_is_written(run, target_exists):
    if target_exists:
        Path("target").write_text("old")
    Path("link").symlink_to("target")
    assert run("in.mlir", "-o", "link").succeeded
    assert Path("link").is_symlink()
    assert "@victim" in Path("target").read_text()


def test_a_file_keeps_its_mode_and_a_new_one_follows_the_umask(run):
    Path("in.mlir").chmod(0o751)
    umask = os.umask(0o027)
    try:
        assert run("in.mlir", "-o", "in.mlir").succeeded
        assert run("in.mlir", "-o", "new").succeeded
    finally:
        os.umask(umask)
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in ("in.mlir", "new")] == [0o751, 0o640]


def test_a_read_only_file_is_not_replaced(run, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # To root, no real file is read-only.
    Path("out").write_text("old")
    assert "Permission denied" in run("in.mlir", "-o", "out").err
    assert Path("out").read_text() == "old"


def test_a_special_file_is_written_to_and_not_replaced(run):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert run("in.mlir", "-o", "pipe").succeeded
        assert b"@victim" in reader.read()
    assert Path("pipe").is_fifo()


def test_pieces_of_any_size_are_written_whole_and_in_small_writes():
    class Sink(io.BytesIO):
        largest = 0

        def write(self, data):
            self.largest = max(self.largest, len(data))
            return super().write(data)

    pieces = [*map(str, range(3000)), "0123456789" * 300_000, "", "é\udcff"]
    sink = Sink()
    write_pieces(sink, pieces)
    assert sink.getvalue() == "".join(pieces).encode(errors="surrogateescape")
    assert sink.largest < 1_000_000


@pytest.mark.parametrize("output", ["side.json", "link"])
@pytest.mark.parametrize(
    "flag", ["--load-ops=side.json", "--apply-patterns=file=side.json", "-p=any(apply-patterns{file=./side.json})"]
)
def test_no_output_replaces_declarations_or_patterns(run, flag, output):
    Path("side.json").write_text("")
    Path("link").symlink_to("side.json")
    assert f"option '-o' would overwrite '{output}'" in run("in.mlir", flag, "-o", output).err
    assert "would overwrite 'side.json'" in run("in.mlir", flag, "--memory-report=side.json").err
    assert Path("side.json").read_text() == ""


def test_a_device_may_be_both_read_and_written(run):
    assert run("in.mlir", "--load-ops", os.devnull, "-o", os.devnull) == (True, "", "")


def test_names_reach_the_terminal_escaped(run):
    name = "\x1b[2J\n\udcff.mlir"
    Path(name).write_text('func.func @"\\1B]0;\\07\\C2\\9B"() {\n  %a = memref.alloc() : memref<4xf32>\n  return\n}')
    err = run(name, "--minimize-peak-memory").err
    assert err.startswith(r"\x1b[2J\n\xff.mlir:2:8: warning: @\x1b]0;\x07\x9b frees nothing")
    assert r"input file '\x1b[2J'" in run("\x1b[2J").err


def test_a_name_cannot_start_a_line_of_diagnostics(run):
    text = 'func.func @"f\\0Aerror: forged"() {\n  %a = memref.alloc() : memref<4xf32>\n  return\n}'
    assert "warning: @f\n  error: forged frees nothing" in run("in.mlir", "--minimize-peak-memory", text=text).err


def test_an_error_names_the_invisible_character_that_it_points_at(run):
    assert "^ (the start of a terminal's colour code)\n" in run("in.mlir", text="\x1b[32mmodule {}\x1b[0m").err
    Path("ops.toml").write_text("version =\xa01", encoding="utf-8")
    assert run("in.mlir", "--load-ops=ops.toml").err.endswith("version =?1\n         ^ (no-break space)\n")
