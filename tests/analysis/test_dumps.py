"""The analyses, read through their dumps."""

import ast
from inspect import cleandoc
from pathlib import Path

import ir_opt
from ir_opt import Module
from ir_opt.analysis.function import ModuleAnalyses


def analyses_of_last(text):
    module = Module.parse(f"!b = memref<4xf32>\n{text}")
    return ModuleAnalyses().of(module.body.last)


def assert_dump(what, text, expected):
    assert analyses_of_last(text).dump(what).strip() == cleandoc(expected)


def test_aliases():
    assert_dump(
        "aliases",
        """func.func @f(%in: !b, %c: i1, %box: memref<!b>) {
          %a = memref.alloc() : !b
          %v = memref.cast %a : !b to memref<?xf32>
          %s = arith.select %c, %a, %in : !b
          %kept = memref.alloc() : !b
          %r = affine.for %i = 0 to 2 iter_args(%carried = %kept) -> !b { affine.yield %carried : !b }
          memref.store %r, %box[] : memref<!b>
          %t = async.execute { "acme.use"(%v) : (memref<?xf32>) -> ()
            async.yield }
          async.await %t : !async.token
          memref.dealloc %v : memref<?xf32>
          return }""",
        """%in: may be outside
        %box: may be outside
        %a: new; in use until async.await; freed by memref.dealloc
        %v: view of %a
        %s: may be %a, %in, outside
        %kept: new; escapes at memref.store
        %carried: may be %kept; escapes at memref.store
        %r: may be %carried, %kept; escapes at memref.store
        %t: may be outside""",
    )


def test_summary_through_a_recursion():
    assert_dump(
        "summary",
        """func.func @f(%a: !b, %b: !b, %gone: !b, %c: i1) -> (!b, !b) {
          %new = memref.alloc() : !b
          %r = scf.if %c -> !b {
            %swapped:2 = func.call @f(%b, %a, %gone, %c) : (!b, !b, !b, i1) -> (!b, !b)
            scf.yield %swapped#0 : !b
          } else {
            memref.dealloc %gone : !b
            scf.yield %a : !b
          }
          return %r, %new : !b, !b }""",
        """frees %gone
        result 0: may be %a, %b
        result 1: new""",
    )


def test_summary_of_what_a_callee_does_unseen():
    assert_dump(
        "summary",
        """func.func private @external()
        func.func @inner(%m: !b, %box: memref<!b>) {
          memref.store %m, %box[] : memref<!b>
          gpu.barrier
          call @external() : () -> ()
          return }
        func.func @f(%box: memref<!b>, %m: !b) {
          call @inner(%m, %box) : (!b, memref<!b>) -> ()
          return }""",
        """keeps %m
        writes %box, %m
        reaches outside
        has barrier
        may switch device""",
    )


def test_summary_of_clones_comparisons_and_switches_in_a_callee():
    assert_dump(
        "summary",
        """func.func @inner(%cloned: !b, %compared: !b, %known: index, %device: i32) -> i1 {
          %copy = bufferization.clone %cloned : !b to !b
          %address = memref.extract_aligned_pointer_as_index %compared : !b -> index
          %is_known = arith.cmpi eq, %address, %known : index
          gpu.set_default_device %device
          return %is_known : i1 }
        func.func @f(%a: !b, %known: index, %device: i32) {
          %b = memref.alloc() : !b
          %first = call @inner(%a, %b, %known, %device) : (!b, !b, index, i32) -> i1
          %second = call @inner(%b, %a, %known, %device) : (!b, !b, index, i32) -> i1
          return }""",
        """compares %a
        shares %a
        holds by unknown
        switches device""",
    )


def test_histories():
    assert_dump(
        "histories",
        """func.func @f(%x: f32, %i: index, %c: i1, %in: !b) -> !b {
          %a = memref.alloc() : !b
          %b = memref.alloc() : !b
          %n = memref.dim %a, %i : !b
          linalg.fill ins(%x : f32) outs(%a : !b)
          scf.if %c { memref.store %x, %a[%i] : !b }
          memref.copy %a, %b : !b to !b
          memref.dealloc %a : !b
          %s = arith.select %c, %b, %in : !b
          return %s : !b }""",
        """%a: memref.dim looks, linalg.fill overwrites, scf.if writes, memref.copy reads, memref.dealloc frees
        %b: memref.copy overwrites, arith.select loses track""",
    )


def test_a_result_is_kept_until_the_ir_changes():
    analyses = analyses_of_last("func.func @f(%x: !b, %y: !b) { memref.copy %x, %y : !b to !b\n return }")
    copy = analyses.order.ops[0]
    changes = [
        lambda: copy.operands.__setitem__(0, copy.operands[1]),
        lambda: copy.attributes.update(note=ir_opt.UnitAttr.get()),
        lambda: copy.block.add_argument("i1"),
        lambda: copy.clone(ir_opt.InsertionPoint(copy)),
        copy.erase,
    ]
    for change in changes:
        before = analyses.aliases
        assert analyses.aliases is before
        assert before.order is analyses.order
        change()
        assert analyses.aliases is not before


def test_only_one_module_reads_effects():
    """Tables and declarations write them."""
    root, readers = Path(ir_opt.__file__).parent, set()
    for path in root.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        constructed = {node.func for node in nodes if isinstance(node, ast.Call)}
        looked_up = [
            argument
            for node in nodes
            if isinstance(node, ast.Call | ast.Subscript | ast.Compare)
            for argument in ast.iter_child_nodes(node)
            if argument not in constructed
        ]
        if any(isinstance(node, ast.Name) and node.id == "Effects" for node in looked_up):
            readers.add(path.relative_to(root).as_posix())
    assert {path for path in readers if not path.startswith("dialects/user/")} == {"ir/effects.py"}
