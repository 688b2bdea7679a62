// RUN: ir-opt %s --fold-producers --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>
!square = memref<8x8xf32>

// A named op stays named.
// CHECK-LABEL: @transpose_becomes_a_view
// CHECK-NEXT:  %[[VIEW:.*]] = memref.transpose %w (d0, d1) -> (d1, d0)
// CHECK-NEXT:  linalg.matmul ins(%x, %[[VIEW]] :
// CHECK-NEXT:  return
func.func @transpose_becomes_a_view(%x: !square, %w: !square, %out: !square {llvm.noalias}) {
  %t = memref.alloc() : !square
  // expected-remark @below {{folded into the ops that read %t, which is no longer made}}
  linalg.transpose ins(%w : !square) outs(%t : !square) permutation = [1, 0]
  linalg.matmul ins(%x, %t : !square, !square) outs(%out : !square)
  memref.dealloc %t : !square
  return
}

// CHECK-LABEL: @not_if_the_output_may_be_the_source
// CHECK:       linalg.matmul ins(%x, %t :
func.func @not_if_the_output_may_be_the_source(%x: !square, %w: !square, %out: !square) {
  %t = memref.alloc() : !square
  linalg.transpose ins(%w : !square) outs(%t : !square) permutation = [1, 0]
  linalg.matmul ins(%x, %t : !square, !square) outs(%out : !square)
  memref.dealloc %t : !square
  return
}

// CHECK-LABEL: @broadcast_becomes_a_map
// CHECK-NEXT:  linalg.generic {{.*}} ins(%x, %bias :
func.func @broadcast_becomes_a_map(%x: !square, %bias: !row, %out: !square {llvm.noalias}) {
  %b = memref.alloc() : !square
  // expected-remark @below {{folded into the ops that read %b}}
  linalg.broadcast ins(%bias : !row) outs(%b : !square) dimensions = [0]
  linalg.add ins(%x, %b : !square, !square) outs(%out : !square)
  memref.dealloc %b : !square
  return
}

// CHECK-LABEL: @not_if_the_source_changes_meanwhile
// CHECK:       linalg.add ins(%x, %b :
func.func @not_if_the_source_changes_meanwhile(%x: !square, %bias: !row, %out: !square {llvm.noalias}) {
  %b = memref.alloc() : !square
  linalg.broadcast ins(%bias : !row) outs(%b : !square) dimensions = [0]
  linalg.exp ins(%bias : !row) outs(%bias : !row)
  linalg.add ins(%x, %b : !square, !square) outs(%out : !square)
  memref.dealloc %b : !square
  return
}

// CHECK-LABEL: @fill_becomes_a_scalar
// CHECK-NEXT:  linalg.generic {{.*}} ins(%x :
// CHECK:       arith.mulf %{{.*}}, %scale
func.func @fill_becomes_a_scalar(%x: !row, %scale: f32, %out: !row) {
  %f = memref.alloc() : !row
  // expected-remark @below {{folded into the ops that read %f}}
  linalg.fill ins(%scale : f32) outs(%f : !row)
  linalg.mul ins(%x, %f : !row, !row) outs(%out : !row)
  memref.dealloc %f : !row
  return
}

// CHECK-LABEL: @not_a_copy_that_rounds
// CHECK:       outs(%half :
func.func @not_a_copy_that_rounds(%x: !row, %out: !row {llvm.noalias}) {
  %half = memref.alloc() : memref<8xf16>
  linalg.copy ins(%x : !row) outs(%half : memref<8xf16>)
  linalg.copy ins(%half : memref<8xf16>) outs(%out : !row)
  memref.dealloc %half : memref<8xf16>
  return
}
