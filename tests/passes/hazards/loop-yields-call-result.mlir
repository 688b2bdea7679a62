// RUN: ir-opt %s --hand-over-loop-buffers | FileCheck %s

// The loop owns what the callee returns, so its frees stay.
//
// CHECK-LABEL: @kernel
// CHECK:       call @step
// CHECK:       memref.dealloc %v
// CHECK:       scf.yield %next, %true
// CHECK:       memref.dealloc %last

!row = memref<8xf64>
func.func private @step(%x: !row) -> !row {
  %new = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%new : !row)
  return %new : !row
}
func.func @kernel(%x: !row, %n: index) {
  %true = arith.constant true
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : !row
  memref.copy %x, %first : !row to !row
  %last, %owns_last = scf.for %t = %c0 to %n step %c1 iter_args(%v = %first, %owns = %false) -> (!row, i1) {
    %next = func.call @step(%v) : (!row) -> !row
    scf.if %owns {
      memref.dealloc %v : !row
    }
    scf.yield %next, %true : !row, i1
  }
  memref.copy %last, %x : !row to !row
  memref.dealloc %first : !row
  scf.if %owns_last {
    memref.dealloc %last : !row
  }
  return
}
