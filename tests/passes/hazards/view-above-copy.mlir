// RUN: ir-opt %s --forward-copies | FileCheck %s

// A view of the copy moves below the source that it comes to view.
//
// CHECK-LABEL: @f
// CHECK:       %s = memref.subview %big
// CHECK:       %v = memref.subview
// CHECK:       memref.load %v

!b = memref<4xi32>
func.func @f(%big: memref<8xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : !b
  %v = memref.subview %t[1] [2] [1] : !b to memref<2xi32, strided<[1], offset: 1>>
  %s = memref.subview %big[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  memref.copy %s, %t : memref<4xi32, strided<[1], offset: 4>> to !b
  %r = memref.load %v[%c0] : memref<2xi32, strided<[1], offset: 1>>
  memref.dealloc %t : !b
  return %r : i32
}
