// RUN: ir-opt %s --fit-memory=budget=6k --split-input-file --verify-diagnostics | FileCheck %s

!in = memref<4x8xf32>
!weights = memref<8x1024xf32>
!both = memref<4x1024xf32>
!low = memref<4x512xf32, strided<[1024, 1]>>
!high = memref<4x512xf32, strided<[1024, 1], offset: 512>>
!out = memref<4x4xf32>
#left = affine_map<(i, j, k) -> (i, k)>
#right = affine_map<(i, j, k) -> (j, k)>
#out = affine_map<(i, j, k) -> (i, j)>

// Each sum needs all rows, and two ranges of columns. Each half gets a matmul of its own, which can join the loop.
// CHECK-LABEL: @halves
// CHECK: scf.for
// CHECK:   linalg.matmul {{.*}} outs(%[[LOW:[a-z_0-9]+]] : memref<4x128xf32>)
// CHECK:   linalg.matmul {{.*}} outs(%[[HIGH:[a-z_0-9]+]] : memref<4x128xf32>)
// CHECK:   linalg.contract {{.*}} ins(%[[LOW]], %[[HIGH]] :
func.func @halves(%x: !in, %w: !weights) -> !out {
  %zero = arith.constant 0.0 : f32
  %both = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%both : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%both : !both)
  %low = memref.subview %both[0, 0] [4, 512] [1, 1] : !both to !low
  %high = memref.subview %both[0, 512] [4, 512] [1, 1] : !both to !high
  %y = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%y : !out)
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  memref.dealloc %both : !both
  return %y : !out
}

// -----

!in = memref<4x8xf32>
!weights = memref<8x1024xf32>
!both = memref<4x1024xf32>
!low = memref<4x768xf32, strided<[1024, 1]>>
!high = memref<4x768xf32, strided<[1024, 1], offset: 256>>
!out = memref<4x4xf32>
#left = affine_map<(i, j, k) -> (i, k)>
#right = affine_map<(i, j, k) -> (j, k)>
#out = affine_map<(i, j, k) -> (i, j)>

func.func @overlapping(%x: !in, %w: !weights) -> !out {
  %zero = arith.constant 0.0 : f32
  // expected-note @+1 {{%both holds 16.00 KiB}}
  %both = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%both : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%both : !both)
  %low = memref.subview %both[0, 0] [4, 768] [1, 1] : !both to !low
  %high = memref.subview %both[0, 256] [4, 768] [1, 1] : !both to !high
  // expected-note @+1 {{%y holds}}
  %y = memref.alloc() : !out
  // expected-error @+1 {{does not fit}}
  linalg.fill ins(%zero : f32) outs(%y : !out)
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  memref.dealloc %both : !both
  return %y : !out
}
