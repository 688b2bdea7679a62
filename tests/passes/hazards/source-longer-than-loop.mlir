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
