// RUN: ir-opt %s --forward-copies | FileCheck %s

// An unused view in a region goes with its buffer.
//
// CHECK-LABEL: @f
// CHECK:       memref.load

!b = memref<4xi32>
func.func @f(%s: memref<4xi32, strided<[2]>>, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : !b
  memref.copy %s, %t : memref<4xi32, strided<[2]>> to !b
  scf.if %c {
    %u = memref.cast %t : !b to memref<?xi32>
  }
  %r = memref.load %t[%c0] : !b
  memref.dealloc %t : !b
  return %r : i32
}
