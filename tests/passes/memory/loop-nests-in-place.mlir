// RUN: ir-opt %s --reuse-buffers-in-place | FileCheck %s

!square = memref<8x8xf32>

// CHECK-LABEL: @in_step
// CHECK:       affine.store %{{.*}}, %a[%i, %j]
// CHECK:       return %a
func.func @in_step(%x: !square) -> !square {
  %a = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  %b = memref.alloc() : !square
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %old = affine.load %a[%i, %j] : !square
      %new = arith.negf %old : f32
      affine.store %new, %b[%i, %j] : !square
    }
  }
  memref.dealloc %a : !square
  return %b : !square
}

// CHECK-LABEL: @not_a_permuted_read
// CHECK:       affine.store %{{.*}}, %b[%i, %j]
func.func @not_a_permuted_read(%x: !square) -> !square {
  %a = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  %b = memref.alloc() : !square
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %old = affine.load %a[%j, %i] : !square
      %new = arith.negf %old : f32
      affine.store %new, %b[%i, %j] : !square
    }
  }
  memref.dealloc %a : !square
  return %b : !square
}
