// RUN: ir-opt %s --forward-copies | FileCheck %s

// An assertion may be what keeps the target in bounds, so nothing is written there before it.
//
// CHECK-LABEL: @f
// CHECK:       cf.assert
// CHECK:       memref.subview

!b = memref<4xi32>
!part = memref<4xi32, strided<[1], offset: ?>>
func.func @f(%out: memref<8xi32>, %at: index, %v: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %t = memref.alloc() : !b
  linalg.fill ins(%v : i32) outs(%t : !b)
  memref.store %v, %t[%c0] : !b
  %fits = arith.cmpi ule, %at, %c4 : index
  cf.assert %fits, "the update is out of bounds"
  %part = memref.subview %out[%at] [4] [1] : memref<8xi32> to !part
  memref.copy %t, %part : !b to !part
  memref.dealloc %t : !b
  return
}
