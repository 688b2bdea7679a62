// RUN: ir-opt %s --rematerialize-fills | FileCheck %s

// A fill that takes its bounds from its own buffer cannot be repeated for another.
//
// CHECK-LABEL: @f
// CHECK:       memref.store %v, %t
// CHECK-LABEL: @through_view
// CHECK:       memref.store %v, %t

!b = memref<?x?xf32>
func.func @f(%n: index, %m: index, %v: f32, %out: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.alloc(%n, %m) : !b
  scf.for %i = %c0 to %n step %c1 {
    %columns = memref.dim %t, %c1 : !b
    scf.for %j = %c0 to %columns step %c1 {
      memref.store %v, %t[%i, %j] : !b
    }
  }
  memref.copy %t, %out : !b to !b
  memref.dealloc %t : !b
  return
}
!square = memref<4x4xf32>
func.func @through_view(%v: f32, %out: !square) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : !square
  %any = memref.cast %t : !square to memref<?x?xf32>
  scf.for %i = %c0 to %c4 step %c1 {
    %n = memref.dim %any, %c1 : memref<?x?xf32>
    scf.for %j = %c0 to %n step %c1 {
      memref.store %v, %t[%i, %j] : !square
    }
  }
  memref.copy %t, %out : !square to !square
  memref.dealloc %t : !square
  return
}
