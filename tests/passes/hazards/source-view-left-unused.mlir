// RUN: ir-opt %s --forward-copies | FileCheck %s

// The view that is copied may lose its last other user on the way, but goes only if nothing reads it in the end.
//
// CHECK-LABEL: @unread_clone
// CHECK-NEXT:  return
// CHECK-LABEL: @unused_view
// CHECK-NOT:   memref.alloc
// CHECK:       memref.load %v

func.func @unread_clone(%x: memref<8xf32>) {
  %v = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %c = bufferization.clone %v : memref<4xf32, strided<[1]>> to memref<4xf32, strided<[1]>>
  memref.dealloc %c : memref<4xf32, strided<[1]>>
  return
}
func.func @unused_view(%x: memref<8xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %v = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %t = memref.alloc() : memref<4xf32>
  memref.copy %v, %t : memref<4xf32, strided<[1]>> to memref<4xf32>
  %d = memref.dim %v, %c0 : memref<4xf32, strided<[1]>>
  %u = memref.subview %t[0] [%d] [1] : memref<4xf32> to memref<?xf32, strided<[1]>>
  %e = memref.load %t[%c0] : memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return %e : f32
}
