from dataclasses import dataclass

import pytest
from toy_passes import Tag

from ir_opt import MLIRError, Module
from ir_opt.passes.base import Pass
from ir_opt.passes.manager import PassManager
from ir_opt.passes.options import make_pass
from ir_opt.passes.registry import PASSES, find_pass, register_pass

pytestmark = pytest.mark.usefixtures("toy_passes")

PROGRAM = """
func.func @outer() { return }
func.func private @declared()
module @nested {
  func.func @victim() { return }
}
my.func @foreign() {
  my.return
}
"""


def tagged(module):
    ops = module.operation.walk()
    return {op.symbol_name: op.attributes["trail"].value for op in ops if "trail" in op.attributes}


@pytest.fixture
def module():
    return Module.parse(PROGRAM[: PROGRAM.index("my.func")])


@pytest.mark.parametrize(
    ("pipeline", "trails"),
    [
        ("builtin.module()", {}),
        ("builtin.module(tag)", {"outer": "x", "victim": "x"}),
        ("any(any(tag))", {"outer": "x", "victim": "x"}),
        ("builtin.module(func.func(tag))", {"outer": "x"}),
        ("builtin.module(builtin.module(func.func(tag)))", {"victim": "x"}),
        ("builtin.module(gpu.module(tag))", {}),
        (
            " builtin.module (\n func.func( tag { text=a } , tag{text=b} ), func.func( ), tag{text='),{'} )\n",
            {"outer": "ab),{", "victim": "),{"},
        ),
    ],
)
def test_anchors_choose_where_a_pass_runs(module, pipeline, trails):
    PassManager.parse(pipeline).run(module)
    assert tagged(module) == trails


def test_it_runs_on_one_op_and_takes_pass_objects(module):
    PassManager.parse("func.func(tag)").run(module.body.operations[0])
    PassManager([Tag(text="y")]).run(module.body.operations[2])
    assert tagged(module) == {"outer": "x", "victim": "y"}


@pytest.mark.parametrize(
    ("pipeline", "column", "message"),
    [
        ("", 1, "wrapped with the anchor operation type"),
        ("tag", 1, "wrapped with the anchor operation type"),
        ("any(tag", 8, "expected ',' or ')'"),
        ("any(tag tag)", 9, "expected ',' or ')'"),
        ("any(tag{text=a)", 8, "expected ',' or ')'"),
        ("any(tag,)", 9, "expected the name of a pass"),
        ("any(tag))", 9, "expected the end"),
        ("any(tag, tagg)", 10, "'tagg' does not refer to a registered pass; did you mean 'tag'?"),
        ("any(tag{depth=1})", 5, "no option 'depth'; it has text, repeat-count, upper"),
        ("any(tag{repeat-count=many})", 5, "takes an integer, not 'many'"),
        ("any(tag{upper=2})", 5, "takes true or false"),
        ("any(tag{text})", 5, "needs a value"),
        ("any(misbehave)", 5, "needs the option how="),
    ],
)
def test_a_wrong_pipeline_is_a_located_error(pipeline, column, message):
    with pytest.raises(MLIRError) as caught:
        PassManager.parse(pipeline)
    assert str(caught.value).startswith(f"<pipeline>:1:{column}: error: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Tag()),
        (" repeat-count=0x10  upper ", Tag(repeat_count=16, upper=True)),
        ("upper=false text=a=b repeat-count=-1", Tag(text="a=b", repeat_count=-1)),
        ("text='a b' upper=1", Tag(text="a b", upper=True)),
        ('text=""', Tag(text="")),
        ("text={a b}", Tag(text="a b")),
    ],
)
def test_options(text, expected):
    assert make_pass("tag", text) == expected


@pytest.mark.parametrize(
    ("how", "fragments"),
    [
        ("crash", ["internal error: pass 'misbehave' failed in @victim", "KeyError: 'oops'", "toy_passes.py"]),
        ("invalid", ["internal error: pass 'misbehave' left invalid IR in @victim", "note: "]),
        ("misuse", ["cannot do that", "while running pass 'misbehave' in @victim"]),
    ],
)
def test_a_faulty_pass_is_named_with_the_function(module, how, fragments):
    with pytest.raises(MLIRError) as caught:
        PassManager.parse(f"any(misbehave{{how={how}}})").run(module)
    shown = caught.value.diagnostic.render()
    assert [fragment for fragment in fragments if fragment not in shown] == []


def test_a_pass_with_no_name_goes_by_its_class(module):
    with pytest.raises(MLIRError, match="pass 'Unfinished' failed in @outer"):
        PassManager([type("Unfinished", (Pass,), {})()]).run(module)


def test_invalid_input_is_not_blamed_on_a_pass(module):
    module.body.operations[0].regions[0].blocks[0].last.erase()
    with pytest.raises(MLIRError) as caught:
        PassManager([Tag()]).run(module)
    assert "internal error" not in str(caught.value)
    assert tagged(module) == {}


def test_one_context_serves_every_function_of_a_run():
    seen = []

    class Count(Pass):
        name = "count"

        def run(self, function, context):
            context.statistics["functions"] += 1
            seen.append((function.symbol_name, context.statistics["functions"]))

    PassManager([Count(), Count()]).run(Module.parse(PROGRAM))
    assert seen == [("outer", 1), ("victim", 2), ("foreign", 3)] * 2


def test_a_registered_pass_can_take_the_whole_module(module):
    @dataclass(frozen=True)
    class Empty(Pass):
        name = "empty"

        def run_on_module(self, root, context):
            for op in root.regions[0].blocks[0].operations:
                op.erase()

    assert register_pass(Empty) is Empty
    try:
        PassManager.parse("builtin.module(empty)").run(module)
    finally:
        del PASSES["empty"]
    assert str(module) == "module {\n}\n"


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: register_pass(Tag()),
        lambda: register_pass(type("Nameless", (Pass,), {})),
        lambda: register_pass(type("Twin", (Pass,), {"name": "sink-allocations"})),
        lambda: PassManager([Tag]),
        lambda: PassManager(Tag()),
        lambda: PassManager.parse(None),
        lambda: PassManager().run("module {}"),
    ],
)
def test_misuse_raises(misuse):
    with pytest.raises(MLIRError):
        misuse()


def test_each_row_of_the_table_is_the_pass_of_that_name():
    assert [find_pass(name).name for name in PASSES] == list(PASSES)


def test_the_stages_of_a_composite_pass_are_dumped_and_timed(ir_opt_command):
    flags = "--minimize-peak-memory", "--mlir-print-ir-after-all", "--mlir-timing"
    said = ir_opt_command(*flags, stdin="func.func @f() { return }").stderr
    assert "IR Dump After SinkAllocations (sink-allocations)" in said
    assert "%)  SinkAllocations" in said


def test_the_stages_of_a_composite_pass_are_verified(monkeypatch):
    from ir_opt.passes.reuse.split import SplitBufferLifetimes

    monkeypatch.setattr(SplitBufferLifetimes, "rewrite", lambda self, analyses, context: analyses.order.ops[0].erase())
    with pytest.raises(MLIRError, match="pass 'split-buffer-lifetimes' left invalid IR"):
        PassManager.parse("builtin.module(minimize-peak-memory)").run(Module.parse("func.func @f() { return }"))
