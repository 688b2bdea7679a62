// RUN: ir-opt %s --reorder-ops | FileCheck %s

// An op that accesses a buffer may do more besides, so the loops around two of them keep their order.
//
// CHECK-LABEL: @f
// CHECK:       mpi.send(%first
// CHECK:       mpi.send(%second

!big = memref<1024xi32>
func.func @f(%x: !big, %tag: i32, %rank: i32, %world: !mpi.comm) {
  %second = memref.alloc() : !big
  linalg.add ins(%x, %x : !big, !big) outs(%second : !big)
  %first = memref.alloc() : !big
  linalg.mul ins(%x, %x : !big, !big) outs(%first : !big)
  affine.for %i = 0 to 2 {
    mpi.send(%first, %tag, %rank, %world) : !big, i32, i32
  }
  memref.dealloc %first : !big
  affine.for %i = 0 to 2 {
    mpi.send(%second, %tag, %rank, %world) : !big, i32, i32
  }
  memref.dealloc %second : !big
  return
}
