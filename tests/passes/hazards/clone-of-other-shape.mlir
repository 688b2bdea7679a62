// RUN: ir-opt %s --forward-copies | FileCheck %s

// A clone may have dynamic sizes where its source has static ones, and its views depend on that.
//
// CHECK-LABEL: @f
// CHECK:       %t = bufferization.clone
// CHECK:       memref.collapse_shape %t

func.func @f(%a: memref<2x4xf32>, %i: index) -> f32 {
  %t = bufferization.clone %a : memref<2x4xf32> to memref<?x4xf32>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %r = memref.load %flat[%i] : memref<?xf32>
  memref.dealloc %t : memref<?x4xf32>
  return %r : f32
}
