// RUN: ir-opt %s --fold-producers | FileCheck %s

// A producer that asks for the size of its result would keep that buffer alive in its reader.
//
// CHECK-LABEL: @f
// CHECK:       memref.dealloc %a
// CHECK:       %r = memref.alloc

!b = memref<?xi32>
func.func @f(%n: index, %v: i32) -> !b {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : !b
  linalg.fill ins(%v : i32) outs(%a : !b)
  memref.store %v, %a[%c0] : !b
  %t = memref.alloc(%n) : !b
  scf.for %i = %c0 to %n step %c1 {
    %size = memref.dim %t, %c0 : !b
    %last = arith.subi %size, %c1 : index
    %j = arith.subi %last, %i : index
    %e = memref.load %a[%j] : !b
    memref.store %e, %t[%i] : !b
  }
  memref.dealloc %a : !b
  %r = memref.alloc(%n) : !b
  scf.for %i = %c0 to %n step %c1 {
    %e = memref.load %t[%i] : !b
    %s = arith.addi %e, %e : i32
    memref.store %s, %r[%i] : !b
  }
  memref.dealloc %t : !b
  return %r : !b
}
