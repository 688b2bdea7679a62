// RUN: ir-opt %s --rematerialize-fills | FileCheck %s

// Two buffers of one dynamic type may differ in shape. A fill that covers one by its shape need not cover the other.

!b = memref<?x?xf32>
!turned = memref<?x?xf32, strided<[1, ?]>>

// CHECK-LABEL: @column_to_row
// CHECK:       outs(%t :
// CHECK:       linalg.copy
func.func @column_to_row(%out: !b, %n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %t = memref.alloc(%n, %c1) : !b
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0, 0)>], iterator_types = ["parallel"]} outs(%t : !b) {
  ^bb0(%_: f32):
    linalg.yield %v : f32
  }
  %row = memref.transpose %t (i, j) -> (j, i) : !b to !turned
  linalg.copy ins(%row : !turned) outs(%out : !b)
  memref.dealloc %t : !b
  return
}

// CHECK-LABEL: @nest_that_reshapes
// CHECK:       memref.store %v, %out[%k, %c0]
func.func @nest_that_reshapes(%v: f32) -> !b {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %t = memref.alloc(%c2, %c3) : !b
  %out = memref.alloc(%c6, %c1) : !b
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      memref.store %v, %t[%i, %j] : !b
    }
  }
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %e = memref.load %t[%i, %j] : !b
      %k = affine.apply affine_map<(i, j) -> (i * 3 + j)>(%i, %j)
      memref.store %e, %out[%k, %c0] : !b
    }
  }
  memref.dealloc %t : !b
  return %out : !b
}
