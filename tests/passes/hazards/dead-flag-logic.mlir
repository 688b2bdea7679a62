// RUN: ir-opt %s --hand-over-loop-buffers | FileCheck %s

// A flag that goes takes all the logic along that only it fed.
//
// CHECK-LABEL: @f
// CHECK:       scf.for

!b = memref<4xf32>
func.func @f(%n: index, %v: f32, %c: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %false = arith.constant false
  %a = memref.alloc() : !b
  linalg.fill ins(%v : f32) outs(%a : !b)
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %own = %false) -> (!b, i1) {
    %y = memref.alloc() : !b
    linalg.exp ins(%x : !b) outs(%y : !b)
    scf.if %own {
      memref.dealloc %x : !b
    }
    %not = arith.xori %own, %true : i1
    %unused = arith.andi %not, %c : i1
    scf.yield %y, %true : !b, i1
  }
  %e = memref.load %r#0[%c0] : !b
  memref.dealloc %a : !b
  scf.if %r#1 {
    memref.dealloc %r#0 : !b
  }
  return %e : f32
}
