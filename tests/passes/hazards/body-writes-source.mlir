// RUN: ir-opt %s --fold-producers | FileCheck %s

// The body writes the source of the snapshot that it reads, so the snapshot must stay.
//
// CHECK-LABEL: @f
// CHECK:       memref.copy %x, %old
// CHECK:       linalg.map ins(%old

!b = memref<4xi32>
func.func @f(%x: !b) -> !b {
  %c3 = arith.constant 3 : index
  %old = memref.alloc() : !b
  memref.copy %x, %old : !b to !b
  %r = memref.alloc() : !b
  linalg.map ins(%old : !b) outs(%r : !b) (%in: i32, %init: i32) {
    %i = linalg.index 0 : index
    %j = arith.subi %c3, %i : index
    memref.store %in, %x[%j] : !b
    linalg.yield %in : i32
  }
  memref.dealloc %old : !b
  return %r : !b
}
