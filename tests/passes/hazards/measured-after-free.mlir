// RUN: ir-opt %s --fuse-elementwise | FileCheck %s --check-prefixes=CHECK,FUSE
// RUN: ir-opt %s --fold-producers | FileCheck %s
// RUN: ir-opt %s --rematerialize-fills | FileCheck %s

// A producer or a fill that only asks for the size of a buffer still needs that buffer, and stays above its free.

#id = affine_map<(d0) -> (d0)>
!b = memref<64xindex>
!m = memref<?xi8>

// CHECK-LABEL: @in_body
// CHECK:       memref.dim %m
// CHECK:       memref.dealloc %m
func.func @in_body(%x: !b {llvm.noalias}, %out: !b, %n: index, %d: index) {
  %m = memref.alloc(%n) : !m
  %t = memref.alloc() : !b
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : !b) outs(%t : !b) {
  ^bb0(%e: index, %_: index):
    %size = memref.dim %m, %d : !m
    %r = arith.addi %e, %size : index
    linalg.yield %r : index
  }
  memref.dealloc %m : !m
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%t : !b) outs(%out : !b) {
  ^bb0(%e: index, %_: index):
    linalg.yield %e : index
  }
  memref.dealloc %t : !b
  return
}

// CHECK-LABEL: @in_nest
// CHECK:       memref.dim %m
// CHECK:       call @release(%m)
func.func @in_nest(%x: !b {llvm.noalias}, %m: !m, %out: !b) {
  %c0 = arith.constant 0 : index
  %k = memref.alloc() : !b
  linalg.copy ins(%x : !b) outs(%k : !b)
  %t = memref.alloc() : !b
  affine.for %i = 0 to 64 {
    %size = memref.dim %m, %c0 : !m
    %j = arith.remui %i, %size : index
    %e = memref.load %k[%j] : !b
    memref.store %e, %t[%i] : !b
  }
  call @release(%m) : (!m) -> ()
  affine.for %i = 0 to 64 {
    %e = memref.load %t[%i] : !b
    memref.store %e, %out[%i] : !b
  }
  memref.dealloc %t : !b
  call @use(%k) : (!b) -> ()
  memref.dealloc %k : !b
  return
}

// CHECK-LABEL: @freed_unseen
// CHECK:       memref.dim %m
// CHECK:       call @release_all
func.func @freed_unseen(%m: !m, %out: !b) {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : !b
  affine.for %i = 0 to 64 {
    %size = memref.dim %m, %c0 : !m
    memref.store %size, %t[%i] : !b
  }
  call @release_all() : () -> ()
  affine.for %i = 0 to 64 {
    %e = memref.load %t[%i] : !b
    memref.store %e, %out[%i] : !b
  }
  memref.dealloc %t : !b
  return
}

// CHECK-LABEL: @in_fill
// CHECK:       memref.dim %m
// CHECK:       memref.dealloc %m
func.func @in_fill(%v: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %m = memref.alloc(%c64) : !m
  %t = memref.alloc() : !b
  scf.for %once = %c0 to %c1 step %c1 {
    %size = memref.dim %m, %c0 : !m
    scf.for %i = %c0 to %size step %c1 {
      memref.store %v, %t[%i] : !b
    }
  }
  memref.dealloc %m : !m
  call @use(%t) : (!b) -> ()
  memref.dealloc %t : !b
  return
}

// A write does not change a size.
//
// CHECK-LABEL: @only_written
// FUSE-NOT:    memref.alloc
func.func @only_written(%out: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %t = memref.alloc() : !b
  affine.for %i = 0 to 64 {
    %size = memref.dim %out, %c0 : memref<?xindex>
    memref.store %size, %t[%i] : !b
  }
  affine.for %i = 0 to 64 {
    %e = memref.load %t[%i] : !b
    memref.store %e, %out[%i] : memref<?xindex>
  }
  memref.dealloc %t : !b
  return
}

func.func private @use(!b)
func.func private @release_all()
func.func private @release(%m: !m) {
  memref.dealloc %m : !m
  return
}
