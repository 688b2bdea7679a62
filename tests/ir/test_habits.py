"""What users of `mlir.ir` type without thinking."""

import pytest

from ir_opt import Attribute, Block, InsertionPoint, MLIRError, Module, Operation, PassManager, Type, load_ops
from ir_opt.passes.frees.move import OptimizeAllocationLiveness

PROGRAM = """
!buffer = memref<4xf32>
func.func @f(%x: f32, %n: index) -> f32 {
  %a = memref.alloc() : !buffer loc("model.py":7:3)
  %b:2 = "my.pair"(%x, %n) : (f32, index) -> (f32, i1)
  memref.dealloc %a : !buffer
  cf.br ^exit(%b#0 : f32)
^exit(%y: f32):
  return %y : f32
}"""
F32, INDEX, I1 = map(Type.parse, ["f32", "index", "i1"])


@pytest.fixture
def module():
    return Module.parse(PROGRAM)


@pytest.fixture
def entry(module):
    return module.body.operations[0].regions[0].blocks[0]


def test_an_array_is_a_sequence():
    array = Attribute.parse('[1, 2.5, "x"]')
    assert (len(array), int(array[0]), float(array[1]), array[-1].value) == (3, 1, 2.5, "x")
    assert list(reversed(Attribute.parse("array<i64: 4, 5>"))) == [5, 4]
    assert Attribute.parse("[]")
    with pytest.raises(IndexError):
        array[3]


def test_lists_of_values_have_types_however_they_were_made(entry):
    pair = entry.operations[1]
    made = Operation.create("my.op", [F32, I1], list(entry.arguments), regions=1)
    for op in pair, pair.clone(), made:
        assert (op.operands.types, op.results.types) == ([F32, INDEX], [F32, I1])
    assert entry.operations[0].results.types == [Type.parse("memref<4xf32>")]
    assert entry.operations[2].results.types == []
    for block in entry, entry.owner.clone().regions[0].blocks[0], made.regions[0].blocks.append(F32, INDEX):
        assert block.arguments.types == [F32, INDEX]
        assert block.add_argument(I1).arg_number == 2
        assert block.arguments.types == [F32, INDEX, I1]
    assert pair.results[1].result_number == 1


def test_a_block_prints_with_its_label(entry):
    assert str(entry.region.blocks[1]) == "^exit(%y: f32):\n  func.return %y : f32"
    assert str(entry).startswith("^bb0(%x: f32, %n: index):\n  %a = memref.alloc() : memref<4xf32>\n")


def test_an_unfinished_block_prints_in_generic_form(entry):
    block = entry.create_after(F32)
    Operation.create("arith.negf", [F32], [block.arguments[0]], ip=InsertionPoint(block))
    label, line = str(block).splitlines()
    assert f'"arith.negf"({block.arguments[0].name})' in line
    assert label.endswith(f"({block.arguments[0].name}: f32):")


def test_get_asm(module, entry, mlir_opt):
    alloc = entry.operations[0]
    assert (alloc.get_asm(), module.get_asm()) == (str(alloc), str(module))
    assert alloc.get_asm(enable_debug_info=True) == f'{alloc} loc("model.py":7:3)'
    assert alloc.get_asm(print_generic_op_form=True).startswith('%a = "memref.alloc"()')
    assert "!buffer" in module.get_asm() and "!buffer" not in module.get_asm(use_local_scope=True)
    text = module.operation.get_asm(enable_debug_info=True)
    assert '"model.py":7:3' in mlir_opt(text, "--allow-unregistered-dialect", "--mlir-print-debuginfo")


@pytest.mark.parametrize(
    "make", [PassManager, lambda: PassManager("builtin.module"), lambda: PassManager.parse("any()")]
)
@pytest.mark.parametrize(
    "added",
    [
        "func.func(optimize-allocation-liveness)",
        "check-buffer-lifetimes,optimize-allocation-liveness",
        OptimizeAllocationLiveness(),
    ],
)
def test_passes_can_be_added(module, entry, make, added):
    manager = make()
    manager.add(added)
    manager.run(module.operation)
    assert entry.operations[-2].name == "my.pair"


def test_added_passes_keep_the_anchor(module):
    manager = PassManager.parse(" func.func ()")
    manager.add("sink-allocations")
    with pytest.raises(MLIRError, match=r"can't run 'func.func' pass manager"):
        manager.run(module)


@pytest.mark.parametrize(
    "misuse",
    [
        "op.has_trait('TERMINATOR')",
        "op.has_trait(None)",
        "op.interface('Allocation')",
        "op.get_asm(large_elements_limit=4)",
        "op.get_asm(enable_debug_info='no')",
        "op.result.arg_number",
        "entry.arguments[0].result_number",
        "entry.region.blocks += [entry]",
        "entry.region.blocks[1] = entry",
        "entry.region.blocks[:0] = [Block(entry.region)]",
        "Attribute.parse('[1]')[1]",
        "Attribute.parse('[1]')['0']",
        "float(Attribute.parse('1.0 : f128'))",
        "Module(PROGRAM)",
        "load_ops(None)",
        "PassManager().add(OptimizeAllocationLiveness)",
        "PassManager().add('no-such-pass')",
        "PassManager('optimize-allocation-liveness')",
    ],
)
def test_misuse_raises_and_changes_nothing(module, entry, misuse):
    before = str(module)
    with pytest.raises(MLIRError):
        exec(misuse, globals() | {"op": entry.operations[0], "entry": entry, "Block": Block, "load_ops": load_ops})
    assert str(module) == before
