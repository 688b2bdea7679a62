// RUN: ir-opt %s --fold-producers | FileCheck %s

// A buffer with no elements is not worth folding.
//
// CHECK-LABEL: @f
// CHECK:       return

func.func @f(%x: memref<4x0xf32>, %out: memref<0xf32>) {
  %t = memref.alloc() : memref<0x4xf32>
  linalg.transpose ins(%x : memref<4x0xf32>) outs(%t : memref<0x4xf32>) permutation = [1, 0]
  %flat = memref.collapse_shape %t [[0, 1]] : memref<0x4xf32> into memref<0xf32>
  linalg.exp ins(%flat : memref<0xf32>) outs(%out : memref<0xf32>)
  memref.dealloc %t : memref<0x4xf32>
  return
}
