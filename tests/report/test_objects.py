import dataclasses
import json

import pytest

from ir_opt import MemoryReport, MLIRError, Module, PassManager

PROGRAM = """
memref.global @weights : B7
func.func @f(%x: B?, %n: index) {
  %a = new 100 loc("model.py":7:3)
  %b = new %n
  "my.use"(%b) : (B?) -> ()
  free %a 100  free %b ?
  return
}
func.func @again() {
  %a = memref.alloca() : memref<4xi8, 3>
  call @again() : () -> ()
  return
}"""


def test_a_report_is_a_snapshot(mlir):
    module = Module.parse(mlir(PROGRAM))
    before = MemoryReport(module, arg_shapes=["@f=20,50"])
    PassManager.parse("any(optimize-allocation-liveness)").run(module)
    after = MemoryReport(module.operation, arg_shapes=["@f=20,50"])
    assert [report.function("f").usage().peak_bytes for report in (before, after)] == [150, 100]
    function = before.function("@f")
    assert (function.weight_bytes, function.argument_bytes) == (7, 20)
    assert function.usage().buffers[0].location == (MemoryReport.Frame("model.py", 7, 3),)
    assert function.usage("3") == MemoryReport.Usage(peak_bytes=0)
    assert "150 B" in str(before)


def test_the_fields_are_the_keys_of_the_json(mlir, ir_opt_command):
    text = mlir(PROGRAM)
    document = ir_opt_command("--memory-report=-", "-o", "/dev/null", stdin=text).stdout.replace("<stdin>", "<string>")
    report = MemoryReport(Module.parse(text))
    assert report.function("again").usage("3").caveats
    for function, expected in zip(report.functions, json.loads(document)["functions"], strict=True):
        for space in expected["memory_spaces"]:
            usage = json.loads(json.dumps(dataclasses.asdict(function.usage(space["memory_space"]))))
            assert usage == {key: space["before"][key] for key in usage}


def test_tensors_get_a_warning():
    with pytest.warns(UserWarning, match="works on tensors"):
        MemoryReport(Module.parse("func.func @f(%t: tensor<4xf32>) { return }"))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda module: MemoryReport(str(module)),
        lambda module: MemoryReport(module, arg_shapes="20,50"),
        lambda module: MemoryReport(module, arg_shapes=["@g=1"]),
        lambda module: MemoryReport(module).function("g"),
        lambda module: MemoryReport(module).function("again").usage(3),
    ],
)
def test_misuse(mlir, misuse):
    with pytest.raises(MLIRError):
        misuse(Module.parse(mlir(PROGRAM)))
