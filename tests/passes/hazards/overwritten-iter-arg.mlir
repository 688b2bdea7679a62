// RUN: ir-opt %s --split-buffer-lifetimes | FileCheck %s

// The loop reads the buffer as its argument before it overwrites it.
//
// CHECK-LABEL: @kernel
// CHECK:       linalg.fill
// CHECK-NOT:   memref.alloc
// CHECK:       iter_args(%v = %a)

!row = memref<8xf64>
func.func @kernel(%x: f64, %out: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : !row
  linalg.fill ins(%x : f64) outs(%a : !row)
  %last = scf.for %t = %c0 to %c3 step %c1 iter_args(%v = %a) -> (!row) {
    linalg.add ins(%v, %out : !row, !row) outs(%out : !row)
    linalg.exp ins(%out : !row) outs(%a : !row)
    scf.yield %out : !row
  }
  memref.dealloc %a : !row
  return
}
