"""`--max-peak`, and the JSON on standard output."""

import json
import os

import pytest

TWO_BUFFERS = """
func.func @f(%x: i8) {
  %a = new 2000
  linalg.fill ins(%x : i8) outs(%a : B2000)
  %b = new 50
  linalg.fill ins(%x : i8) outs(%b : B50)
  free %a 2000  free %b 50
  return
}"""
DYNAMIC = """
func.func VISIBILITY @f(%n: index) {
  %a = new %n
  free %a ?
  return
}"""
CALLER = """
func.func @main() {
  %n = arith.constant 70 : index
  call @f(%n) : (index) -> ()
  return
}"""
SPACES = """
func.func @f() {
  %host = memref.alloca() : memref<100xi8>
  %shared = memref.alloca() : memref<60xi8, #gpu.address_space<workgroup>>
  %device = memref.alloca() : memref<300xi8, 1>
  return
}"""


@pytest.fixture
def run(ir_opt_command, mlir):
    return lambda text, *flags, **options: ir_opt_command(*flags, stdin=mlir(text), **options)


def errors(result):
    found = [line.partition("error: ")[2] for line in result.stderr.splitlines() if "error: " in line]
    assert result.returncode == bool(found)
    return found


def test_the_limit_is_for_the_peak_after_the_passes_and_may_be_met_exactly(run):
    freed_early = run(TWO_BUFFERS, "--optimize-allocation-liveness", "--max-peak=2kB")
    assert (freed_early.returncode, freed_early.stderr) == (0, "")
    assert "func.func @f" in freed_early.stdout
    assert errors(run(TWO_BUFFERS, "--optimize-allocation-liveness", "--max-peak=1999"))


def test_the_error_lists_the_buffers_at_the_peak(run):
    result = run(TWO_BUFFERS, "--max-peak=2KiB")
    assert errors(result) == ["@f needs 2.00 KiB, which is 2 B over --max-peak=2.00 KiB"]
    assert "<stdin>:3:8: note: %a holds 1.95 KiB" in result.stderr
    assert "<stdin>:5:8: note: %b holds 50 B" in result.stderr
    assert result.stdout == ""


def test_a_lower_bound_fails_until_the_shapes_are_given(run):
    public = DYNAMIC.replace("VISIBILITY", "")
    result = run(public, "--max-peak=1G")
    assert "--arg-shapes" in errors(result)[0]
    assert "<stdin>:3:8: note: the size of %a is unknown" in result.stderr
    assert not errors(run(public, "--max-peak=100", "--arg-shapes=100"))
    assert errors(run(public, "--max-peak=100", "--arg-shapes=101"))
    assert "fits no function" in errors(run(public, "--max-peak=100", "--arg-shapes=@g=100"))[-1]


def test_shapes_that_were_not_tried_are_pointed_out(run):
    result = run(DYNAMIC.replace("VISIBILITY", ""), "--max-peak=100", "--arg-shapes=100", "--arg-shapes=900")
    assert "warning: '--arg-shapes=900' is not used" in result.stderr


def test_a_private_function_is_sized_by_its_callers(run):
    private = DYNAMIC.replace("VISIBILITY", "private")
    assert not errors(run(private + CALLER, "--max-peak=70"))
    assert errors(run(private + CALLER, "--max-peak=69")) == ["@main needs 70 B, which is 1 B over --max-peak=69 B"]
    assert errors(run(private, "--max-peak=70"))
    assert errors(run(DYNAMIC.replace("VISIBILITY", "") + CALLER, "--max-peak=70"))


@pytest.mark.parametrize(
    ("limits", "over"),
    [
        (["300"], []),
        (["100"], ["300 B in memory space 1"]),
        (["1=300", "100"], []),
        (["1=300", "99"], ["100 B"]),
        (["#gpu.address_space<workgroup>=59"], ["60 B in memory space #gpu.address_space<workgroup>"]),
    ],
)
def test_each_memory_space_has_its_own_limit(run, limits, over):
    result = run(SPACES, *(f"--max-peak={limit}" for limit in limits))
    assert [error.removeprefix("@f needs ").partition(",")[0] for error in errors(result)] == over
    assert "warning" not in result.stderr


def test_a_misspelt_memory_space_is_pointed_out(run):
    stderr = run(SPACES, "--max-peak=workgroup=1").stderr
    assert "workgroup, in which nothing is allocated; the input has #gpu.address_space<workgroup>, 1" in stderr


def test_tensors_do_not_pass_for_having_no_buffers(run):
    (error,) = errors(run("func.func @f(%t: tensor<4xf32>) { return }", "--max-peak=1G"))
    assert error.startswith("cannot check --max-peak: @f works on tensors")


def test_a_size_is_checked_before_the_input_is_read(run):
    assert "takes a size such as 4MiB" in errors(run("not MLIR", "--max-peak=much"))[0]


def test_a_peak_over_the_limit_writes_no_file(run, tmp_path):
    assert errors(run(TWO_BUFFERS, "--max-peak=1", "--memory-report=r.json", "-o", "out.mlir", cwd=tmp_path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("stream", ["-", "/dev/stdout"])
@pytest.mark.parametrize(("limit", "code"), [("1M", 0), ("1", 1)])
def test_standard_output_gets_the_json_whether_or_not_the_peak_fits(run, stream, limit, code):
    result = run(TWO_BUFFERS, f"--memory-report={stream}", f"--max-peak={limit}", "-o", os.devnull)
    assert result.returncode == code
    assert json.loads(result.stdout)["functions"][0]["memory_spaces"][0]["before"]["peak_bytes"] == 2050


@pytest.mark.parametrize("output", [[], ["-o", "-"], ["-o", "/dev/stdout"]])
def test_the_json_and_the_ir_never_share_standard_output(run, output):
    result = run(TWO_BUFFERS, "--memory-report=-", *output)
    assert "needs standard output to itself" in errors(result)[0]
    assert result.stdout == ""


def test_the_report_is_not_the_file_that_the_shell_sends_the_ir_to(run, tmp_path):
    with (tmp_path / "r.json").open("w") as stdout:
        result = run(TWO_BUFFERS, "--memory-report=r.json", cwd=tmp_path, stdout=stdout)
    assert "needs standard output to itself" in errors(result)[0]


def test_a_forgotten_equals_sign_is_pointed_out(run):
    assert errors(run("", "in.mlir", "--memory-report", "-"))[0].endswith("did you mean '--memory-report=-'?")


def test_private_functions_that_only_call_each_other_are_sized_by_nobody(run):
    cycle = """
    func.func private @f(%n: index) {
      %a = new %n
      call @g(%n) : (index) -> ()
      return
    }
    func.func private @g(%n: index) {
      call @f(%n) : (index) -> ()
      return
    }"""
    assert "@f needs at least" in errors(run(cycle, "--max-peak=1G"))[0]


def test_a_private_function_whose_address_is_handed_out_may_get_any_size(run):
    hands_out = """
    func.func @callback() -> ((index) -> ()) {
      %f = func.constant @f : (index) -> ()
      return %f : (index) -> ()
    }"""
    (error,) = errors(run(DYNAMIC.replace("VISIBILITY", "private") + CALLER + hands_out, "--max-peak=70"))
    assert error.startswith("@f needs at least")


def test_tensors_inside_a_region_do_not_pass(run):
    text = 'func.func @f(%c: i1) { scf.if %c { %t = "tensor.empty"() : () -> tensor<9xf32> } return }'
    assert errors(run(text, "--max-peak=1G"))[0].startswith("cannot check --max-peak")


def test_an_input_with_no_function_is_pointed_out(run):
    assert "warning: --max-peak has checked nothing" in run("", "--max-peak=1").stderr


def test_the_default_memory_space_is_number_0(run):
    assert errors(run(SPACES, "--max-peak=0=99")) == ["@f needs 100 B, which is 1 B over --max-peak=99 B"]
    assert run(SPACES, "--max-peak=0=100").stderr == ""


HOLDS_DURING_A_CALL = """
func.func VISIBILITY @g(%x: i8) {
  %a = new 64
  linalg.fill ins(%x : i8) outs(%a : B64)
  free %a 64
  return
}
func.func @f(%room: B?, %x: i8) {
  %a = new 128
  linalg.fill ins(%x : i8) outs(%a : B128)
  call @g(%x) : (i8) -> ()
  linalg.fill ins(%x : i8) outs(%a : B128)
  free %a 128
  return
}"""


@pytest.mark.parametrize(
    ("visibility", "mode"),
    [("", "allocate"), ("", "global"), ("private", "allocate"), ("private", "global"), ("private", "arg")],
)
def test_a_callees_arena_counts_once_wherever_it_comes_from(run, visibility, mode):
    text, plan = HOLDS_DURING_A_CALL.replace("VISIBILITY", visibility), f"--plan-arena=arena-mode={mode}"
    assert not errors(run(text, plan, "--max-peak=192"))
    result = run(text, plan, "--max-peak=191")
    assert "@f needs 192 B, which is 1 B over --max-peak=191 B" in errors(result)
    assert " holds " in result.stderr
