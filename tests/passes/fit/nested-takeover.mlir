// %old and %new are cut alike by rows, but their slices for one head, 1x8x4 and 4x8x1, are not. So inside the loop
// over heads, one may not take the other's place.
// RUN: ir-opt %s --fit-memory | FileCheck %s

!cube = memref<4x8x4xf32>
!wide = memref<4x8x16xf32>
!diagonal = memref<4x8x8x4xf32>

// CHECK-LABEL: @heads
// CHECK-NOT: expand_shape
// CHECK: scf.for
// CHECK-NOT: expand_shape
// CHECK: scf.for
func.func @heads(%x: !diagonal, %up: memref<4x4x16xf32>, %down: memref<16x4xf32>) -> memref<4xf32> {
  %zero = arith.constant 0.0 : f32
  // No cut by rows goes through a diagonal, so the inner loop has neither this op nor the last.
  %old = memref.alloc() : !cube
  linalg.fill ins(%zero : f32) outs(%old : !cube)
  linalg.generic {indexing_maps = [affine_map<(h, r, y) -> (h, r, r, y)>, affine_map<(h, r, y) -> (h, r, y)>],
                  iterator_types = ["parallel", "parallel", "parallel"]} ins(%x : !diagonal) outs(%old : !cube) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    linalg.yield %0 : f32
  }
  %wide = memref.alloc() : !wide
  linalg.fill ins(%zero : f32) outs(%wide : !wide)
  linalg.batch_matmul ins(%old, %up : !cube, memref<4x4x16xf32>) outs(%wide : !wide)
  memref.dealloc %old : !cube
  %new = memref.alloc() : !cube
  linalg.fill ins(%zero : f32) outs(%new : !cube)
  linalg.contract indexing_maps = [affine_map<(x, r, h, k) -> (h, r, k)>, affine_map<(x, r, h, k) -> (k, x)>,
                                   affine_map<(x, r, h, k) -> (x, r, h)>]
      ins(%wide, %down : !wide, memref<16x4xf32>) outs(%new : !cube)
  memref.dealloc %wide : !wide
  %sums = memref.alloc() : memref<4xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<4xf32>)
  linalg.generic {indexing_maps = [affine_map<(h, r, x) -> (x, r, h)>, affine_map<(h, r, x) -> (h, r, r, x)>,
                                   affine_map<(h, r, x) -> (h)>],
                  iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%new, %x : !cube, !diagonal) outs(%sums : memref<4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  }
  memref.dealloc %new : !cube
  return %sums : memref<4xf32>
}
