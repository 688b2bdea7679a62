// RUN: ir-opt %s --fold-producers | FileCheck %s

// An operand that no loop alone runs over may be longer than what is read of it, and so must not come to bound a loop.
//
// CHECK-LABEL: @source_of_view
// CHECK-NOT:   linalg.exp ins(%x
// CHECK:       return

#sum = affine_map<(d0, d1) -> (d0 + d1)>
#id = affine_map<(d0, d1) -> (d0, d1)>
!b = memref<?xf32>
!column = memref<?x1xf32>
func.func @source_of_view(%x: !b {llvm.noalias}, %n: index, %out: !b) {
  %t = memref.alloc(%n) : !column
  linalg.generic {indexing_maps = [#sum, #id], iterator_types = ["parallel", "parallel"]} ins(%x : !b) outs(%t : !column) {
  ^bb0(%e: f32, %o: f32):
    linalg.yield %e : f32
  }
  %flat = memref.collapse_shape %t [[0, 1]] : !column into !b
  linalg.exp ins(%flat : !b) outs(%out : !b)
  memref.dealloc %t : !column
  return
}

// The producer writes through a sum, and the reader takes 6 of its 8 rows. The source's rows must not bound that loop.
//
// CHECK-LABEL: @written_through_sum
// CHECK:       linalg.generic {{.*}} ins(%x :
// CHECK:       linalg.generic {{.*}} ins(%t, %one :
#all = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#last = affine_map<(d0, d1, d2) -> (d2)>
#columns = affine_map<(d0, d1, d2) -> (d0, d1 + d2)>
#rows = affine_map<(d0, d1, d2) -> (d0 + d2, d1)>
#kept = affine_map<(d0, d1, d2) -> (d0, d1)>
func.func @written_through_sum(%x: memref<?x4x1xf32> {llvm.noalias}, %one: memref<1xf32>, %out: memref<6x4xf32>) {
  %t = memref.alloc() : memref<8x4xf32>
  linalg.generic {indexing_maps = [#all, #columns], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : memref<?x4x1xf32>) outs(%t : memref<8x4xf32>) {
  ^bb0(%e: f32, %_: f32):
    linalg.yield %e : f32
  }
  linalg.generic {indexing_maps = [#rows, #last, #kept], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%t, %one : memref<8x4xf32>, memref<1xf32>) outs(%out : memref<6x4xf32>) {
  ^bb0(%e: f32, %w: f32, %_: f32):
    %r = arith.mulf %e, %w : f32
    linalg.yield %r : f32
  }
  memref.dealloc %t : memref<8x4xf32>
  return
}

// MLIR does not see that this subscript is one counter, so the operand does not bound that loop.
//
// CHECK-LABEL: @sum_that_cancels
// CHECK:       linalg.generic {{.*}} ins(%t :
#cancels = affine_map<(d0, d1) -> (d0 + d1 - d1)>
func.func @sum_that_cancels(%x: !b {llvm.noalias}, %n: index, %out: memref<?x?xf32>) {
  %t = memref.alloc(%n) : !b
  linalg.copy ins(%x : !b) outs(%t : !b)
  linalg.generic {indexing_maps = [#cancels, #id], iterator_types = ["parallel", "parallel"]}
      ins(%t : !b) outs(%out : memref<?x?xf32>) {
  ^bb0(%e: f32, %_: f32):
    linalg.yield %e : f32
  }
  memref.dealloc %t : !b
  return
}
