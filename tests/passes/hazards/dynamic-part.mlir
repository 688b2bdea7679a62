// RUN: ir-opt %s --fold-producers | FileCheck %s

// A part of a buffer has the same dynamic type as the whole, but not its size.
//
// CHECK-LABEL: @f
// CHECK-NOT:   linalg.dot ins(%x
// CHECK:       return

!d = memref<?xi32>
!v = memref<?xi32, strided<[1]>>
func.func @f(%x: !d) -> i32 {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %t = memref.alloc(%c4) : !d
  memref.copy %x, %t : !d to !d
  %head = memref.subview %t[0] [%c2] [1] : !d to !v
  %sum = memref.alloca() : memref<i32>
  memref.store %zero, %sum[] : memref<i32>
  linalg.dot ins(%head, %head : !v, !v) outs(%sum : memref<i32>)
  memref.dealloc %t : !d
  %r = memref.load %sum[] : memref<i32>
  return %r : i32
}
