// RUN: ir-opt %s --forward-copies | FileCheck %s

// The free of a carried buffer releases its padding too, so an allocation above that free would raise the peak.
//
// CHECK-LABEL: @entry
// CHECK:       memref.dealloc %v
// CHECK-NEXT:  %next = memref.alloc

!row = memref<16xf64>
func.func @entry(%p: i1, %q: i1, %r: i1, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %first = memref.alloc() {alignment = 64} : !row
  %last = scf.for %t = %c0 to %c2 step %c1 iter_args(%v = %first) -> (!row) {
    %a = memref.alloc() : !row
    linalg.add ins(%v, %v : !row, !row) outs(%a : !row)
    memref.dealloc %v : !row
    %next = memref.alloc() {alignment = 64} : !row
    memref.copy %a, %next : !row to !row
    memref.dealloc %a : !row
    scf.yield %next : !row
  }
  memref.dealloc %last : !row
  return
}
