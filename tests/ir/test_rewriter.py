"""Cloning, replacing, and what a listener hears."""

import gc

import pytest

from ir_opt import InsertionPoint, IRMapping, Listener, MLIRError, Module, Operation, Rewriter, structurally_equal
from ir_opt.ir.rewiring import remove_operand

TEXT = """
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.br ^defines
  ^uses:
    %product = arith.muli %later, %a : i32
    scf.yield %product : i32
  ^defines:
    %later = arith.addi %a, %a : i32
    cf.br ^uses
  }
  return %r : i32
}
"""


class Log(Listener):
    def __init__(self):
        self.inserted, self.erased, self.moved, self.replaced = [], [], [], []

    def notify_operation_inserted(self, op):
        assert op.parent is not None
        self.inserted.append(op)

    def notify_operation_erased(self, op):
        self.erased.append(op.name)

    def notify_operation_moved(self, op):
        self.moved.append(op)

    def notify_operation_replaced(self, op, values):
        self.replaced.append((op.name, list(values)))


@pytest.fixture
def entry():
    return Module.parse(TEXT).body.operations[0].regions[0].blocks[0]


def test_clone_remaps_operands_successors_and_forward_references(entry):
    (original, last), (a, b), mapping = entry.operations, entry.arguments, IRMapping()
    mapping.map(a, b)
    copy = Rewriter(InsertionPoint(last)).clone(original, mapping)
    start, uses, defines = copy.regions[0].blocks
    assert start.operations[0].successors == (defines,)
    assert list(uses.operations[0].operands) == [defines.operations[0].result, b]
    assert mapping.lookup(original.result) is copy.result
    assert mapping.lookup(original.regions[0].blocks[1]) is uses
    assert mapping.lookup_or_default(b) is b
    assert len(a.uses) == len(b.uses) == 3
    assert structurally_equal(entry.owner, Module.parse(str(entry.owner)).body.operations[0])


def test_clone_into_itself(entry):
    original = entry.operations[0]
    size = len(list(original.walk()))
    Rewriter(InsertionPoint.at_block_begin(original.regions[0].blocks[0])).clone(original)
    assert len(list(original.walk())) == 2 * size and entry.owner.verify()


def test_clone_of_an_opaque_op():
    module = Module.parse("func.func @f(%a: i32) {\n my.loop %i in %a {\n my.use %i, %a\n }\n return\n}")
    loop, last = module.body.operations[0].regions[0].blocks[0].operations
    assert structurally_equal(Rewriter(InsertionPoint(last)).clone(loop), loop)
    assert str(module).count("my.use %i, %a") == 2


def test_a_mapping_to_erased_values(entry):
    (original, last), mapping = entry.operations, IRMapping()
    rewriter = Rewriter(InsertionPoint(last))
    rewriter.clone(original, mapping).erase()
    rewriter.clone(original, mapping).erase()  # It overwrites the stale entries.
    with pytest.raises(MLIRError, match="erased"):
        rewriter.clone(last, mapping)
    assert len(original.result.uses) == 1


def test_clone_region_before(entry):
    log, function = Log(), entry.owner
    rewriter, twin = Rewriter(InsertionPoint(entry), log), Operation.create("test.twin", regions=1)
    (copy,) = rewriter.clone_region_before(function.regions[0], twin.regions[0])
    assert log.inserted == list(twin.walk())[1:] and len(copy.arguments) == 2
    mapping = IRMapping()
    mapping.map(entry.arguments[0], copy.arguments[1])
    (first,) = rewriter.clone_region_before(function.regions[0], copy, mapping)
    assert list(twin.regions[0].blocks) == [first, copy]
    assert len(first.arguments) == 1 and len(copy.arguments[1].uses) == 3


def test_the_listener_hears_of_every_nested_op(entry):
    (original, last), log = entry.operations, Log()
    rewriter = Rewriter(InsertionPoint(last), log)
    copy = rewriter.clone(original)
    assert log.inserted == list(copy.walk()) and len(log.inserted) == 6
    rewriter.move_op_before(copy, original)
    rewriter.move_op_after(copy, original)
    assert log.moved == 2 * log.inserted
    rewriter.replace_op(original, copy)
    assert log.replaced == [("scf.execute_region", [copy.result])] and last.operands[0] is copy.result
    assert log.erased == ["cf.br", "arith.muli", "scf.yield", "arith.addi", "cf.br", "scf.execute_region"]
    created = rewriter.create("test.op")
    assert log.inserted[-1] is created
    rewriter.erase_op(created)
    assert log.erased[-1] == "test.op"


def test_a_listener_need_only_have_the_methods_that_it_wants(entry):
    class Erasures(list):
        notify_operation_erased = list.append

    rewriter = Rewriter(InsertionPoint(entry.operations[-1]), listener=Erasures())
    rewriter.erase_op(rewriter.clone(entry.operations[0]))
    assert len(rewriter.listener) == 6


def test_the_listener_hears_nothing_of_a_refused_change(entry):
    log = Log()
    with pytest.raises(MLIRError, match="still uses"):
        Rewriter(InsertionPoint(entry), log).erase_op(entry.operations[0])
    assert log.erased == []


def test_the_insertion_point_outlives_its_op(entry):
    rewriter = Rewriter(InsertionPoint(entry.operations[0]))
    rewriter.replace_op(entry.operations[0], entry.arguments[0])
    rewriter.create("test.op")
    assert [op.name for op in entry] == ["test.op", "func.return"]


def test_clone_and_erase_leave_nothing_behind(entry):
    original, last = entry.operations
    rewriter = Rewriter(InsertionPoint(last), Listener())
    rewriter.clone(original).erase()
    gc.collect()
    gc.disable()
    try:
        count = len(gc.get_objects())
        for _ in range(50):
            rewriter.erase_op(rewriter.clone(original))
        assert len(gc.get_objects()) - count < 10
        assert gc.collect() == 0
    finally:
        gc.enable()
    assert len(entry.arguments[0].uses) == 3


def test_numbers_of_operands_follow_each_change(entry):
    a, b = entry.arguments
    op = Operation.create("test.use", operands=[a, b, a], ip=InsertionPoint(entry.last))
    operands = op.operands
    assert (operands.numbers_of(a), operands.numbers_of(b)) == ([0, 2], [1])
    operands[-1] = b
    assert (operands.numbers_of(a), operands.numbers_of(b)) == ([0], [1, 2])
    operands.replace(b, a)
    assert (operands.numbers_of(a), operands.numbers_of(b)) == ([0, 1, 2], [])
    remove_operand(op, 0)
    assert operands.numbers_of(a) == [0, 1]
    assert op not in b.users
