// RUN: ir-opt %s --fold-producers | FileCheck %s

// The op whose body loads from the snapshot overwrites its source meanwhile.
//
// CHECK-LABEL: @f
// CHECK:       linalg.map
// CHECK:       memref.load %old

!b = memref<4xi32>
func.func @f(%x: !b) {
  %c0 = arith.constant 0 : index
  %old = memref.alloc() : !b
  affine.for %i = 0 to 4 {
    %e = memref.load %x[%i] : !b
    memref.store %e, %old[%i] : !b
  }
  linalg.map ins(%x : !b) outs(%x : !b) (%in: i32, %init: i32) {
    %first = memref.load %old[%c0] : !b
    %r = arith.subi %in, %first : i32
    linalg.yield %r : i32
  }
  memref.dealloc %old : !b
  return
}
