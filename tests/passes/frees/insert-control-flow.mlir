// Ownership follows branches and loops, with a flag only where paths differ.
// RUN: ir-opt %s --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --insert-deallocations --check-buffer-lifetimes=leaks=ignore | diff - %t

// TOTAL-COUNT-32: dealloc %
// TOTAL-NOT: dealloc %

!b = memref<4xf32>
func.func private @use(!b)

// CHECK-LABEL: @irreducible(
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  cf.br ^right(%{{.*}}, %false
// CHECK:       ^left(%l: !b, %owned: i1)
// CHECK-NEXT:  call @use
// CHECK-NEXT:  scf.if %owned
// CHECK-NEXT:  memref.dealloc %l
// CHECK:       memref.dealloc %n
// CHECK-NEXT:  cf.br ^exit
// CHECK:       ^right(%r: !b, %[[OWNED:.*]]: i1)
// CHECK:       scf.if %[[OWNED]]
// CHECK-NEXT:  memref.dealloc %r
func.func @irreducible(%p: i1, %q: i1, %arg: !b) {
  %a = memref.alloc() : !b
  cf.cond_br %p, ^left(%a : !b), ^right(%arg : !b)
^left(%l: !b):
  func.call @use(%l) : (!b) -> ()
  %n = memref.alloc() : !b
  cf.cond_br %q, ^right(%n : !b), ^exit
^right(%r: !b):
  func.call @use(%r) : (!b) -> ()
  cf.cond_br %q, ^exit, ^left(%r : !b)
^exit:
  return
}

// CHECK-LABEL: @switch(
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  cf.br ^exit
// CHECK:       %true
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  cf.br ^join(%{{.*}}, %false
// CHECK:       call @use(%j)
// CHECK-NEXT:  scf.if %owned
// CHECK-NEXT:  memref.dealloc %j
func.func @switch(%i: i32, %arg: !b) {
  %a = memref.alloc() : !b
  cf.switch %i : i32, [default: ^join(%arg : !b), 0: ^join(%a : !b), 1: ^exit]
^join(%j: !b):
  func.call @use(%j) : (!b) -> ()
  cf.br ^exit
^exit:
  return
}

// CHECK-LABEL: @while(
// CHECK:       scf.while (%x = %arg, %owned = %false)
// CHECK:       memref.copy
// CHECK-NEXT:  scf.if %owned
// CHECK-NEXT:  memref.dealloc %y
// CHECK:       scf.yield %n, %true
// CHECK:       call @use
// CHECK-NEXT:  scf.if %r#1
// CHECK-NEXT:  memref.dealloc %r#0
func.func @while(%p: i1, %arg: !b) {
  %r = scf.while (%x = %arg) : (!b) -> !b {
    scf.condition(%p) %x : !b
  } do {
  ^bb0(%y: !b):
    %n = memref.alloc() : !b
    memref.copy %y, %n : !b to !b
    scf.yield %n : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @index_switch(
// CHECK-NOT:   i1
// CHECK:       default
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  %n = memref.alloc
// CHECK:       call @use
// CHECK-NEXT:  memref.dealloc %r
func.func @index_switch(%i: index) {
  %a = memref.alloc() : !b
  %r = scf.index_switch %i -> !b
  case 0 {
    scf.yield %a : !b
  }
  default {
    %n = memref.alloc() : !b
    scf.yield %n : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @execute_region(
// CHECK:       ^replace:
// CHECK-NEXT:  memref.dealloc %a
// CHECK:       call @use
// CHECK-NEXT:  memref.dealloc %r
func.func @execute_region(%p: i1) {
  %r = scf.execute_region -> !b {
    %a = memref.alloc() : !b
    cf.cond_br %p, ^keep, ^replace
  ^keep:
    scf.yield %a : !b
  ^replace:
    %n = memref.alloc() : !b
    scf.yield %n : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @affine(
// CHECK-NOT:   i1
// CHECK:       affine.if
// CHECK-NEXT:  memref.dealloc %x
// CHECK:       call @use
// CHECK-NEXT:  memref.dealloc %r
func.func @affine(%n: index) {
  %a = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%x = %a) -> !b {
    %y = affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) -> !b {
      %new = memref.alloc() : !b
      affine.yield %new : !b
    } else {
      affine.yield %x : !b
    }
    affine.yield %y : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @select_in_loop(
// CHECK:       arith.select
// CHECK-NEXT:  scf.if %p
// CHECK-NEXT:  memref.dealloc %new
// CHECK:       %[[NOT:.*]] = arith.xori %p
// CHECK-NEXT:  scf.if %[[NOT]]
// CHECK-NEXT:  memref.dealloc %x
// CHECK:       call @use
// CHECK-NEXT:  memref.dealloc %r
func.func @select_in_loop(%p: i1, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !b
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%x = %a) -> !b {
    %new = memref.alloc() : !b
    %s = arith.select %p, %x, %new : !b
    scf.yield %s : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @chain_of_selects(
// CHECK:       call @use(%s3)
// CHECK-NEXT:  memref.dealloc %
// CHECK-NEXT:  memref.dealloc %
// CHECK-NEXT:  memref.dealloc %
// CHECK-NEXT:  return
func.func @chain_of_selects(%p: i1, %arg: !b) {
  %a1 = memref.alloc() : !b
  %s1 = arith.select %p, %arg, %a1 : !b
  %a2 = memref.alloc() : !b
  %s2 = arith.select %p, %s1, %a2 : !b
  %a3 = memref.alloc() : !b
  %s3 = arith.select %p, %s2, %a3 : !b
  func.call @use(%s3) : (!b) -> ()
  return
}

// CHECK-LABEL: @view_from_branch(
// CHECK:       scf.yield %v, %true
// CHECK:       scf.yield %arg, %false
// CHECK:       scf.if %r#1
// CHECK-NEXT:  %[[BASE:.*]]:4 = memref.extract_strided_metadata %r#0
// CHECK-NEXT:  memref.dealloc %[[BASE]]#0
func.func @view_from_branch(%p: i1, %arg: !b, %at: index) {
  %r = scf.if %p -> !b {
    %bytes = memref.alloc() : memref<64xi8>
    %v = memref.view %bytes[%at][] : memref<64xi8> to !b
    scf.yield %v : !b
  } else {
    scf.yield %arg : !b
  }
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: @unreachable(
// CHECK:       memref.dealloc %a
// CHECK:       ^dead:
// CHECK:       cf.br ^join(%d, %false
// CHECK:       scf.if %owned
// CHECK-NEXT:  memref.dealloc %j
func.func @unreachable(%p: i1, %arg: !b) {
  %a = memref.alloc() : !b
  cf.cond_br %p, ^join(%a : !b), ^join(%arg : !b)
^dead:
  %d = memref.alloc() : !b
  cf.br ^join(%d : !b)
^join(%j: !b):
  func.call @use(%j) : (!b) -> ()
  return
}

// CHECK-LABEL: @realloc_in_loop(
// CHECK:       scf.yield %y
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.dealloc %r
func.func @realloc_in_loop(%p: i1, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%c1) : memref<?xf32>
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%x = %a) -> memref<?xf32> {
    %y = scf.if %p -> memref<?xf32> {
      %grown = memref.realloc %x(%i) : memref<?xf32> to memref<?xf32>
      scf.yield %grown : memref<?xf32>
    } else {
      scf.yield %x : memref<?xf32>
    }
    scf.yield %y : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @endless(
// CHECK:       memref.copy
// CHECK-NEXT:  scf.if %owned
// CHECK-NEXT:  memref.dealloc %x
// CHECK:       cf.br ^loop(%n, %true
func.func @endless(%arg: !b) {
  cf.br ^loop(%arg : !b)
^loop(%x: !b):
  %n = memref.alloc() : !b
  memref.copy %x, %n : !b to !b
  cf.br ^loop(%n : !b)
}

// CHECK-LABEL: @generic(
// CHECK:       "scf.yield"(%n, %true)
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  cf.br ^join(%{{.*}}, %r#1
// CHECK:       scf.if %r#1
// CHECK-NEXT:  memref.dealloc %r#0
// CHECK:       scf.if %owned
// CHECK-NEXT:  memref.dealloc %j
func.func @generic(%p: i1, %arg: !b) {
  %a = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> !b
  %r = "scf.if"(%p) ({
    %n = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> !b
    "scf.yield"(%n) : (!b) -> ()
  }, {
    "scf.yield"(%arg) : (!b) -> ()
  }) : (i1) -> !b
  "cf.cond_br"(%p, %a, %r)[^join, ^join] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, !b, !b) -> ()
^join(%j: !b):
  "func.call"(%j) <{callee = @use}> : (!b) -> ()
  "func.return"() : () -> ()
}

// CHECK-LABEL: @freed_on_one_path(
// CHECK:       call @use(%a)
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  call @use(%b)
// CHECK-NEXT:  memref.dealloc %b
// CHECK-NEXT:  return
func.func @freed_on_one_path(%p: i1) {
  %true = arith.constant true
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  func.call @use(%a) : (!b) -> ()
  func.call @use(%b) : (!b) -> ()
  bufferization.dealloc (%a, %b : !b, !b) if (%true, %p)
  return
}

// CHECK-LABEL: @freed_late(
// CHECK:       call @use(%a)
// CHECK-NEXT:  call @use(%arg)
// CHECK-NEXT:  memref.dealloc %a
func.func @freed_late(%arg: !b) {
  %a = memref.alloc() : !b
  func.call @use(%a) : (!b) -> ()
  func.call @use(%arg) : (!b) -> ()
  memref.dealloc %a : !b
  return
}
