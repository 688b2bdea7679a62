// RUN: ir-opt %s --reorder-ops | FileCheck %s

// An assertion in the body of an op may be what keeps a later load in bounds.
//
// CHECK-LABEL: @f
// CHECK:       cf.assert
// CHECK:       memref.load %table

#id = affine_map<(d0) -> (d0)>
!indices = memref<2048xindex>
!big = memref<2048xi32>
func.func @f(%given: !indices, %table: memref<4xi32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %copy = memref.alloc() : !indices
  memref.copy %given, %copy : !indices to !indices
  %checked = memref.alloc() : !big
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%given : !indices) outs(%checked : !big) {
  ^bb0(%i: index, %o: i32):
    %fits = arith.cmpi ult, %i, %c4 : index
    cf.assert %fits, "index out of bounds"
    linalg.yield %zero : i32
  }
  %first = memref.load %copy[%c0] : !indices
  %e = memref.load %table[%first] : memref<4xi32>
  %wide = arith.index_cast %e : i32 to index
  memref.dealloc %copy : !indices
  %last = memref.load %checked[%wide] : !big
  memref.dealloc %checked : !big
  return %last, %e : i32, i32
}
