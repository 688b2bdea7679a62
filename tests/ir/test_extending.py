"""A user's own ops and passes, from Python and through an entry point; and the public surface."""

import subprocess
import sys
import zipfile
from dataclasses import dataclass
from importlib.resources import files
from weakref import WeakValueDictionary

import pytest

import ir_opt
from ir_opt import Allocation, Effects, MLIRError, Module, Operation, PassManager, register_op
from ir_opt.ir import definitions


def run(name, text):
    module = Module.parse(text)
    PassManager.parse(f"builtin.module({name})").run(module)
    return [op.name for op in module.body.operations[0].walk()][1:]


def test_an_allocation_interface_from_outside():
    text = """func.func @f(%n: index) {
      %small = "pool.take"() : () -> memref<4xf32>
      scf.for %i = %n to %n step %n {
        %a = "pool.take"() : () -> memref<4xf32>
        "pool.give"(%a) : (memref<4xf32>) -> ()
      }
      return
    }"""
    assert run("buffer-loop-hoisting", text)[1] == "scf.for"
    register_op("pool.take", Allocation(free="pool.give", stack="pool.local", hoists_out_of_loops=True))
    register_op("pool.give", Effects(frees=[0]))
    assert run("buffer-loop-hoisting", text)[1:5] == ["pool.take", "scf.for", "scf.yield", "pool.give"]
    assert run("promote-buffers-to-stack", text)[:3] == ["pool.local", "scf.for", "pool.take"]


@pytest.mark.parametrize(
    ("name", "free", "stack"),
    [
        ("memref.alloc", "memref.dealloc", "memref.alloca"),
        ("memref.alloca", None, None),
        ("memref.realloc", "memref.dealloc", None),
        ("bufferization.clone", "memref.dealloc", None),
        ("gpu.alloc", "gpu.dealloc", None),
    ],
)
def test_built_in_allocations(name, free, stack):
    source = Operation.create("memref.alloc", ["memref<4xf32>"])
    op = Operation.create(name, ["memref<4xf32>"], source.results if name.endswith(("realloc", "clone")) else [])
    allocation = op.interface(Allocation)
    built = allocation.build_free(op.result), allocation.build_stack_form(op)
    assert [op and op.name for op in built] == [free, stack]
    block = Module.create().body
    for made in filter(None, (source, op, *built)):
        block.append(made)
    assert block.owner.verify()


def test_an_op_with_its_own_syntax():
    syntax = "$buffer with $value attrs : type($buffer)"
    register_op(
        "mine.fill", Effects(overwrites="buffer"), signature="buffer: memref, value: element(buffer)", syntax=syntax
    )
    text = "func.func @f(%m: memref<f32>, %x: f32) {\n mine.fill %m with %x : memref<f32>\n return\n}"
    fill = Module.parse(text).body.operations[0].regions[0].blocks[0].operations[0]
    assert not fill.is_opaque and str(fill) == "mine.fill %m with %x : memref<f32>"
    with pytest.raises(MLIRError, match="expects different type"):
        Module.parse(text.replace("%x: f32", "%x: i8"))


def test_registration_reaches_ir_that_is_already_parsed():
    first, second = Module.parse("late.one\nlate.two").body
    register_op("late.one", Effects(barrier=True))
    register_op("late.*", Effects())
    assert (first.interface(Effects), second.interface(Effects)) == (Effects(barrier=True), Effects())


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        (["no_dialect"], {}),
        (["bad.op", Effects], {}),
        (["bad.op", "reads"], {}),
        (["bad.op", Effects(keeps=0)], {}),
        (["bad.op", Effects(keeps="buffer")], {}),
        (["bad.op", Effects(keeps="result")], {"signature": "a -> result", "syntax": "$a attrs : type($result)"}),
        (["bad.op", Effects(views=[0, 1])], {}),
        (["bad.op", Effects(views=[0], allocates=[0])], {}),
        (["bad.op", Allocation(free="bad.free"), Effects(reads=[0])], {}),
        (["bad.op", Allocation(uninitialized=True), Effects(allocates=[0], writes=[0])], {}),
        (["bad.*", Effects()], {"traits": ir_opt.Trait.TERMINATOR}),
        (["bad.op"], {"traits": "terminator"}),
        (["bad.op"], {"syntax": "attrs"}),
        (["bad.op"], {"signature": "a", "syntax": "$b attrs"}),
        (["bad.op"], {"signature": "a", "syntax": "$a {"}),
    ],
)
def test_a_bad_registration(arguments, keywords):
    with pytest.raises(MLIRError):
        register_op(*arguments, **keywords)
    assert Operation.create("bad.op").interface(Effects) is None


def one_use(op):
    return f"""func.func @f() {{
      %a = memref.alloc() : memref<f32>
      {op}
      %end = arith.constant true
      memref.dealloc %a : memref<f32>
      return
    }}"""


@pytest.mark.parametrize(
    ("name", "effects", "message"),
    [
        ("wrong.keep", Effects(keeps=[1]), "position 1 in 'keeps' is out of range: this 'wrong.keep' has 1 operand"),
        ("wrong.read", Effects(reads=(0, -2)), "position -2 in 'reads' is out of range"),
        ("wrong.new", Effects(allocates=[0]), "this 'wrong.new' has 0 results"),
        ("wrong.view", Effects(views=[0]), "'views' needs a result"),
    ],
)
def test_a_position_that_the_op_lacks(name, effects, message):
    text = one_use(f"{name} %a")
    parsed_before = Module.parse(text)
    register_op(name, effects)
    assert parsed_before.body.operations[0].regions[0].blocks[0].operations[1].interface(Effects) == effects
    manager = PassManager.parse("builtin.module(optimize-allocation-liveness)")
    for action in (lambda: Module.parse(text)), (lambda: manager.run(parsed_before)):
        with pytest.raises(MLIRError, match=message) as raised:
            action()
        error = raised.value.diagnostic
        assert "".join(error.position.surroundings(200)).strip() == "register_op(name, effects)"
        assert [(note.message, note.position.line) for note in error.notes] == [("the op is here", 3)]


def test_positions_of_a_function_count_its_arguments():
    register_op("@keeping_kernel", Effects(keeps=[0]))
    launch = """%n = arith.constant 1 : index
      gpu.launch_func @kernels::@keeping_kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%a : memref<f32>)"""
    assert run("optimize-allocation-liveness", one_use(launch))[-3:-1] == ["arith.constant", "memref.dealloc"]


def test_registrations_of_one_op_must_agree():
    register_op("twice.take", Allocation(free="twice.give"))
    register_op("twice.take", Effects(allocates=[0], reads="all"))
    with pytest.raises(MLIRError, match="'free' needs 'allocates' to include result 0"):
        register_op("twice.take", Effects(reads="all"))


@pytest.mark.parametrize("from_file", [False, True])
def test_a_description_replaces_the_guess_for_a_concurrent_op(from_file, tmp_path, monkeypatch):
    text = one_use("omp.newer %a")
    assert run("optimize-allocation-liveness", text)[2] == "arith.constant"
    monkeypatch.setattr(definitions, "_declared", dict(definitions._declared))
    monkeypatch.setattr(definitions, "_undeclared", WeakValueDictionary())
    if from_file:
        (tmp_path / "ops.toml").write_text('[ops."omp.newer"]\nreads = [0]')
        ir_opt.load_ops(tmp_path / "ops.toml")
    else:
        register_op("omp.newer", Effects(reads=[0]))
    assert run("optimize-allocation-liveness", text)[2] == "memref.dealloc"


def test_a_pass_from_python(monkeypatch):
    monkeypatch.setattr("ir_opt.passes.registry.PASSES", {})

    @ir_opt.register_pass
    @dataclass(frozen=True)
    class Prepend(ir_opt.Pass):
        name = "prepend"
        op_name: str = "my.default"

        def run(self, function, context):
            Operation.create(self.op_name, ip=ir_opt.InsertionPoint.at_block_begin(function.regions[0].blocks[0]))

    assert run("prepend{op-name=my.op}", "func.func @f() { return }") == ["my.op", "func.return"]


PLUGIN = """
from ir_opt import Effects, Pass, register_op, register_pass

class Greet(Pass):
    "Say hello."
    name = "greet"
    def run(self, function, context):
        print("hello")

def register():
    register_pass(Greet)
    register_op("my.keep", Effects(keeps=[0]))
"""
KEEPS = "func.func @f() {\n %a = memref.alloc() : memref<f32>\n my.keep %a\n return\n}"


def install(path, target, code=PLUGIN):
    contents = {
        "my_plugin.py": code,
        "my_plugin-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: my-plugin\nVersion: 1.0\n",
        "my_plugin-1.0.dist-info/entry_points.txt": f"[ir_opt.plugins]\nmine = {target}\n",
    }
    for name, text in contents.items():
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr(name, text)
        else:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
    return {"PYTHONPATH": str(path)}


@pytest.mark.parametrize(
    ("target", "code"),
    [("my_plugin:register", PLUGIN), ("my_plugin:Greet", PLUGIN), ("my_plugin", PLUGIN + "register()")],
    ids=["function", "pass", "module"],
)
def test_a_pass_reaches_the_command_line(ir_opt_command, tmp_path, target, code):
    assert "hello" in ir_opt_command("--greet", stdin=KEEPS, env=install(tmp_path, target, code)).stdout


@pytest.mark.parametrize("place", ["site", "site.zip"])
def test_declarations_are_in_force_for_built_in_passes(ir_opt_command, tmp_path, place):
    env = install(tmp_path / place, "my_plugin:register")
    assert "memref.alloca(" in ir_opt_command("--promote-buffers-to-stack", stdin=KEEPS).stdout
    assert "memref.alloc(" in ir_opt_command("--promote-buffers-to-stack", stdin=KEEPS, env=env).stdout


@pytest.mark.parametrize("code", ["import no_such_module", "def register(): raise SystemExit", "syntax error"])
def test_a_broken_plugin_is_a_clear_error(ir_opt_command, tmp_path, code):
    result = ir_opt_command(stdin=KEEPS, env=install(tmp_path, "my_plugin:register", code))
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot load the plug-in 'mine = my_plugin:register' of the package 'my-plugin'" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_plugin_can_print_as_the_process_ends(ir_opt_command, tmp_path):
    env = install(tmp_path, "my_plugin", "import atexit\natexit.register(print, 'goodbye')") | {"PYTHONUNBUFFERED": ""}
    result = ir_opt_command("-o", "out", stdin=KEEPS, cwd=tmp_path, env=env)
    assert (result.returncode, result.stdout) == (0, "goodbye\n")


@pytest.mark.parametrize("status", [0, 3])
def test_a_pass_that_exits_keeps_its_status(ir_opt_command, tmp_path, status):
    code = PLUGIN + f"def leave(*arguments):\n    raise SystemExit({status})\nGreet.run = leave"
    assert ir_opt_command("--greet", stdin=KEEPS, env=install(tmp_path, "my_plugin:Greet", code)).returncode == status


def test_the_public_names_are_there_and_typed():
    assert all(getattr(ir_opt, name).__name__ == name for name in ir_opt.__all__)
    assert set(ir_opt.__all__) <= set(dir(ir_opt)) and not hasattr(ir_opt, "Context")
    assert files("ir_opt").joinpath("py.typed").is_file()


def test_importing_the_package_loads_no_dialect_and_no_pass():
    code = "import sys; from ir_opt import Effects, Module; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "ir_opt.ir.interfaces" in loaded
    assert not [name for name in loaded if name.startswith(("ir_opt.dialects.", "ir_opt.passes", "ir_opt.rewrite"))]
