// RUN: ir-opt %s --fold-producers | FileCheck %s
// RUN: ir-opt %s --fuse-elementwise | FileCheck %s

// A generic op may have no output, and do all its work in its body. It is left as it is.
//
// CHECK-LABEL: @f
// CHECK:       linalg.copy
// CHECK:       linalg.generic {{.*}} ins(%t :

!b = memref<64xf32>
func.func @f(%x: !b {llvm.noalias}) {
  %t = memref.alloc() : !b
  linalg.copy ins(%x : !b) outs(%t : !b)
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%t : !b) {
  ^bb0(%e: f32):
    vector.print %e : f32
    linalg.yield
  }
  memref.dealloc %t : !b
  return
}
