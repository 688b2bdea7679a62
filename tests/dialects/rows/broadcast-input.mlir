// RUN: ir-opt %s --reuse-buffers-in-place --forward-copies | FileCheck %s
// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s --check-prefix=FOLDED

// A named elementwise op broadcasts an input of rank 0, so such a copy is no plain copy.
// CHECK-LABEL: @copy(
//       CHECK: linalg.copy ins(%{{.*}} : memref<f32>) outs(%[[ALL:.*]] : memref<4xf32>)
//       CHECK: linalg.add ins(%[[ALL]], %{{.*}} : memref<4xf32>, memref<f32>)
// FOLDED-DAG: #[[ONE:.*]] = affine_map<(d0) -> ()>
// FOLDED-DAG: #[[EACH:.*]] = affine_map<(d0) -> (d0)>
//     FOLDED: linalg.generic {indexing_maps = [#[[ONE]], #[[ONE]], #[[EACH]]]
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
