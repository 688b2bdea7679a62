"""What users of `mlir.ir` type without thinking."""

import copy

import pytest

import ir_opt
from ir_opt import Attribute, InsertionPoint, MLIRError, Module, Operation, Pass, PassManager, Type
from ir_opt.ir import verifier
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


def execute(statement, entry):
    public = {name: getattr(ir_opt, name) for name in ir_opt.__all__}
    untyped = Module.parse("%0 = my.op 1").body.operations[0].result
    exec(statement, globals() | public | {"op": entry.operations[0], "entry": entry, "untyped": untyped, "copy": copy})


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
        "Module(op).body",
        "copy.copy(op)",
        "copy.deepcopy(op)",
        "op.error('message', 'note')",
        "op.attributes['a'] = Attribute('no attribute')",
        "op.attributes['a'] = op.location",
        "op.attributes['a'] = ArrayAttr.get([Location.unknown()])",
        "op.attributes['a'] = TypeAttr.get(Type('?'))",
        "op.attributes['\\ud800'] = UnitAttr.get()",
        "entry.add_argument(IntegerType(-1))",
        "entry.add_argument(F32, Location.file('a.py', -1, 0))",
        "entry.create_after(MemRefType([-1], F32))",
        "Operation.create('my.\\ud800', ip=InsertionPoint(op))",
        "Operation.create('my.op', loc=Location('a.py'), ip=InsertionPoint(op))",
        "Operation.create('my.op', [untyped.type], ip=InsertionPoint(op))",
        "Operation.create('my.op', operands=[untyped], ip=InsertionPoint(op))",
        "IntegerType.get_signless(2**30)",
        "MemRefType.get([-1], F32)",
        "SymbolRefAttr.get([])",
        "register_op('my.misused', RegionFlow('loop'))",
        "register_op('my.misused', Effects(barrier='no'))",
        "register_op('my.misused', Allocation(free=3))",
        "load_ops(None)",
        "PassManager().add(OptimizeAllocationLiveness)",
        "PassManager().add('no-such-pass')",
        "PassManager('optimize-allocation-liveness')",
    ],
)
def test_misuse_raises_and_changes_nothing(module, entry, misuse):
    before = str(module)
    with pytest.raises(MLIRError):
        execute(misuse, entry)
    assert str(module) == before


ASSIGNMENTS = [
    "entry.region.blocks = [entry]",
    "entry.arguments += (op.result,)",
    "entry.name = 'entry'",
    "entry.owner.regions += (Region(),)",
    "entry.operations[-1].successors = [op]",
    "op.operands = [entry.arguments[1]]",
    "op.results += (entry.arguments[0],)",
    "op.result.type = F32",
    "op.result.name = 'my buffer'",
    "Operation.create('cf.br', successors=[Block(entry.region)], ip=InsertionPoint(entry.create_after()))",
    "entry.append(Operation('my.op', []))",
]


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_broken_links_neither_verify_nor_print(module, entry, assignment):
    execute(assignment, entry)
    for use in module.operation.verify, module.get_asm, entry.owner.get_asm, lambda: PassManager().run(module):
        with pytest.raises(MLIRError, match=r"assigned to|is no name|must be made by"):
            use()


def test_a_pass_that_breaks_links_is_named(module, entry):
    class Assigns(Pass):
        name = "assigns"

        def run(self, function, context):
            entry.operations[0].result.name = "my buffer"

    with pytest.raises(MLIRError, match="pass 'assigns' left invalid IR"):
        PassManager([Assigns()]).run(module)


def test_a_type_made_from_text_is_the_one_that_it_spells(entry):
    assert type(entry.add_argument(Type("f32")).type) is type(F32)


def test_an_error_with_no_position_escapes_its_names_and_keeps_its_notes():
    with pytest.raises(MLIRError, match=r"^cannot read 'no\\x1bfile'"):
        ir_opt.load_ops("no\x1bfile")
    assert str(MLIRError("first", None, MLIRError("second").diagnostic)) == "first\nerror: second"


def test_printing_each_block_verifies_and_names_the_function_once(monkeypatch):
    from ir_opt.syntax import names

    blocks = "".join(f"cf.br ^b{n}\n^b{n}:\n" for n in range(50))
    region = Module.parse(f"func.func @f() {{ {blocks} return }}").body.operations[0].regions[0]
    calls = []
    for owner, name in (verifier, "DominatorTree"), (names, "_name_blocks"):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda region, original=original: calls.append(region) or original(region))
    assert [str(block) for block in region][1] == "^b0:\n  cf.br ^b1"
    assert len(calls) == 2
    added = region.blocks.append(F32)
    assert str(added) == "^bb1(%arg0: f32):"
    assert str(region.blocks[1]) == '^b0:\n  "cf.br"()[^b1] : () -> ()'
