import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROGRAM = """
func.func @f(%x: i8) {
  %a = new 100
  linalg.fill ins(%x : i8) outs(%a : B100)
  %b = new 50 loc("model.py":7:3)
  linalg.fill ins(%x : i8) outs(%b : B50)
  free %a 100  free %b 50
  return
}"""
ODD_NAMES = r"""
func.func @"$x^{$<b>&\1B[2J"() {
  %a$1 = new 100 loc("\1B[31m\0A\FF.py":1:1)
  return
}"""
PASS = "--optimize-allocation-liveness"


def test_json(ir_opt_command, mlir, tmp_path):
    path = tmp_path / "report.json"
    run = ir_opt_command(PASS, f"--memory-report={path}", stdin=mlir(PROGRAM))
    assert (run.returncode, run.stderr, run.stdout) == (0, "", ir_opt_command(PASS, stdin=mlir(PROGRAM)).stdout)
    report = json.loads(path.read_text())
    (function,) = report["functions"]
    (space,) = function["memory_spaces"]
    assert (report["version"], function["name"], function["chunk"], space["memory_space"]) == (1, "@f", 0, None)
    assert space["before"]["peak_bytes"] == 150
    first = {"name": "memref.alloc", "position": 0, "location": [{"file": "<stdin>", "line": 3, "column": 8}]}
    a = {"name": "%a", "type": "memref<100xi8>", "bytes": 100, "start": 0, "end": 2, "location": first["location"]}
    b = {"name": "%b", "type": "memref<50xi8>", "bytes": 50, "start": 3, "end": 5}
    b["location"] = [{"file": "model.py", "line": 7, "column": 3}]
    freed = {"kind": "heap", "is_never_freed": False}
    assert space["after"] == {
        "peak_bytes": 100,
        "is_lower_bound": False,
        "peak_op": first,
        "floor_bytes": 100,
        "floor_op": first,
        "allocation_count": 2,
        "op_count": 7,
        "buffers": [a | freed | {"count_at_peak": 1}, b | freed | {"count_at_peak": 0}],
        "caveats": [],
        "timeline": [[0, 100], [3, 50], [6, 0]],
    }


def test_chunks_and_no_pass(ir_opt_command, mlir, tmp_path):
    path = tmp_path / "report.json"
    ir_opt_command("--split-input-file", f"--memory-report={path}", stdin=mlir(f"{PROGRAM}\n// -----\n{PROGRAM}"))
    functions = json.loads(path.read_text())["functions"]
    assert [(f["chunk"], f["memory_spaces"][0]["after"]) for f in functions] == [(0, None), (1, None)]


@pytest.mark.parametrize(("extension", "magic"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_picture(ir_opt_command, mlir, tmp_path, extension, magic):
    path = tmp_path / f"plot.{extension}"
    assert ir_opt_command(PASS, f"--memory-plot={path}", stdin=mlir(PROGRAM)).returncode == 0
    assert path.read_bytes().startswith(magic)


def test_names_stay_text(ir_opt_command, mlir, tmp_path):
    path = tmp_path / "plot.svg"
    run = ir_opt_command(PASS, "--memory-report", f"--memory-plot={path}", stdin=mlir(ODD_NAMES + PROGRAM))
    assert run.stderr.replace("\n", "").isprintable()
    assert r"\x1b[31m\n\xff.py:1:1" in run.stderr
    texts = {element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}
    assert {r"@$x^{$<b>&\x1b[2J", "before: peak 150 B", "after: peak 100 B", "largest op's need: 100 B"} <= texts


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--memory-report=report.txt"], "ends in .json"),
        (["--memory-plot=plot.jpg"], "ends in .png or .svg or .pdf"),
        (["--memory-report=./input.json"], "would overwrite"),
        (["--memory-plot=link.png"], "would overwrite"),
        (["--memory-report=out.json", "-o", "out.json"], "would overwrite"),
        (["--memory-report=missing/report.json"], "cannot write"),
        (["--arg-shapes=3"], "needs --memory-report"),
        (["--memory-report", "--arg-shapes=3y4"], "takes a list"),
    ],
)
def test_bad_options_are_refused_before_the_input_is_read(ir_opt_command, tmp_path, flags, message):
    (tmp_path / "input.json").write_text("not MLIR")
    (tmp_path / "link.png").symlink_to("input.json")
    run = ir_opt_command("input.json", *flags, cwd=tmp_path)
    assert run.returncode == 1 and message in run.stderr and "not MLIR" not in run.stderr
    assert (tmp_path / "input.json").read_text() == "not MLIR"


def test_without_matplotlib_the_error_says_what_to_install(ir_opt_command, tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ImportError")
    run = ir_opt_command("--memory-plot=plot.png", cwd=tmp_path, stdin="not MLIR")
    assert run.returncode == 1 and "pip install" in run.stderr and "[plot]" in run.stderr


def test_a_failed_run_keeps_the_old_report(ir_opt_command, mlir, tmp_path):
    path = tmp_path / "report.json"
    path.write_text("old")
    run = ir_opt_command("--split-input-file", f"--memory-report={path}", stdin=mlir(PROGRAM) + "\n// -----\n}")
    assert (run.returncode, path.read_text()) == (1, "old")


@pytest.mark.parametrize("output", ["/dev/full", "missing/out.mlir"])
def test_an_output_that_cannot_be_written_keeps_the_old_report_and_picture(ir_opt_command, mlir, tmp_path, output):
    for name in ("report.json", "plot.svg"):
        (tmp_path / name).write_text("old")
    flags = "--memory-report=report.json", "--memory-plot=plot.svg", "-o", output
    run = ir_opt_command(*flags, cwd=tmp_path, stdin=mlir(PROGRAM))
    assert run.returncode == 1 and f"cannot write '{output}'" in run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_a_bad_build_date_does_not_matter(ir_opt_command, mlir, tmp_path):
    run = ir_opt_command("--memory-plot=plot.svg", cwd=tmp_path, stdin=mlir(PROGRAM), env={"SOURCE_DATE_EPOCH": "soon"})
    assert (run.returncode, run.stderr) == (0, "")
    assert "<svg" in (tmp_path / "plot.svg").read_text()


def test_the_backend_of_jupyter_does_not_matter(ir_opt_command, mlir, tmp_path):
    jupyter = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    run = ir_opt_command("--memory-plot=plot.png", cwd=tmp_path, stdin=mlir(PROGRAM), env=jupyter)
    assert (run.returncode, run.stderr) == (0, "")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_json_holds_no_lone_surrogate(ir_opt_command, mlir, tmp_path):
    ir_opt_command("--memory-report=report.json", cwd=tmp_path, stdin=mlir(ODD_NAMES.replace("<b>", r"\FE😀")))
    (function,) = json.loads((tmp_path / "report.json").read_text())["functions"]
    assert function["name"] == "@$x^{$\\xfe😀&\x1b[2J"
    assert function["memory_spaces"][0]["before"]["buffers"][0]["location"][0]["file"] == "\x1b[31m\n\\xff.py"


def test_the_manual_shows_todays_figures_for_bert(ir_opt_command):
    root = Path(__file__).parents[2]
    flags = "--minimize-peak-memory", "--memory-report", "-o", "/dev/null"
    figures = ir_opt_command("mlp.mlir", *flags, cwd=root / "examples").stderr.split("\n@")[1]
    assert "peak" in figures and figures in (root / "docs" / "report.md").read_text()
