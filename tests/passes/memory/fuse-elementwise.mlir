// RUN: ir-opt %s --fuse-elementwise --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>
!square = memref<8x8xf32>

// CHECK-LABEL: @into_a_reduction
// CHECK-NEXT:  linalg.generic {{.*}}"parallel", "reduction"{{.*}} ins(%x :
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:  math.exp
// CHECK-NEXT:  arith.addf
// CHECK-NOT:   memref.dealloc
func.func @into_a_reduction(%x: !square, %sums: !row {llvm.noalias}) {
  %e = memref.alloc() : !square
  // expected-remark @below {{fused into the op that reads %e}}
  linalg.exp ins(%x : !square) outs(%e : !square)
  linalg.reduce { arith.addf } ins(%e : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %e : !square
  return
}

// A matmul reads each element eight times, and so would compute it eight times.
// CHECK-LABEL: @not_if_an_element_is_read_twice
// CHECK:       linalg.exp
// CHECK-NEXT:  linalg.matmul
func.func @not_if_an_element_is_read_twice(%x: !square, %out: !square {llvm.noalias}) {
  %e = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%e : !square)
  linalg.matmul ins(%e, %x : !square, !square) outs(%out : !square)
  memref.dealloc %e : !square
  return
}

// CHECK-LABEL: @not_if_the_output_may_be_the_input
// CHECK:       linalg.exp
// CHECK-NEXT:  linalg.transpose
func.func @not_if_the_output_may_be_the_input(%x: !square, %out: !square) {
  %e = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%e : !square)
  linalg.transpose ins(%e : !square) outs(%out : !square) permutation = [1, 0]
  memref.dealloc %e : !square
  return
}

// CHECK-LABEL: @not_away_from_the_peak
// CHECK:       linalg.exp
// CHECK-NEXT:  linalg.add
func.func @not_away_from_the_peak(%x: !row, %out: !row {llvm.noalias}) -> !square {
  %e = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%e : !row)
  linalg.add ins(%e, %x : !row, !row) outs(%out : !row)
  memref.dealloc %e : !row
  %large = memref.alloc() : !square
  linalg.broadcast ins(%out : !row) outs(%large : !square) dimensions = [0]
  return %large : !square
}
