// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s

// A named elementwise op broadcasts an input of rank 0, so such a copy is no plain copy.
// CHECK-LABEL: @copy(
//       CHECK: linalg.copy ins(%{{.*}} : memref<f32>) outs(%[[ALL:.*]] : memref<4xf32>)
//       CHECK: linalg.add ins(%[[ALL]], %{{.*}} : memref<4xf32>, memref<f32>)
func.func @copy(%x: f32, %one: memref<f32>, %out: memref<4xf32>) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<4xf32>
  memref.store %x, %a[] : memref<f32>
  linalg.copy ins(%a : memref<f32>) outs(%b : memref<4xf32>)
  linalg.add ins(%b, %one : memref<4xf32>, memref<f32>) outs(%out : memref<4xf32>)
  memref.dealloc %a : memref<f32>
  memref.dealloc %b : memref<4xf32>
  return
}
