// RUN: ir-opt %s --forward-copies | FileCheck %s
// RUN: ir-opt %s --fold-producers | FileCheck %s
// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s

// The threads of a region share a local buffer from outside it, so no access to that passes a barrier.
//
// CHECK-LABEL: @read_before_barrier
// CHECK:       memref.load %shared
// CHECK:       omp.barrier
// CHECK:       memref.load %old
// CHECK-LABEL: @write_after_barrier
// CHECK:       func.call @wait
// CHECK:       memref.copy %new, %shared

!b = memref<2xi32>
func.func private @use(!b, i32)
func.func private @wait() {
  omp.barrier
  return
}
func.func @read_before_barrier(%in: !b, %v: i32) {
  %c0 = arith.constant 0 : index
  %shared = memref.alloc() : !b
  linalg.add ins(%in, %in : !b, !b) outs(%shared : !b)
  omp.parallel {
    %old = memref.alloc() : !b
    affine.for %i = 0 to 2 {
      %e = memref.load %shared[%i] : !b
      memref.store %e, %old[%i] : !b
    }
    omp.barrier
    %e = memref.load %old[%c0] : !b
    memref.dealloc %old : !b
    omp.master {
      memref.store %v, %shared[%c0] : !b
      omp.terminator
    }
    func.call @use(%in, %e) : (!b, i32) -> ()
    omp.terminator
  }
  memref.dealloc %shared : !b
  return
}
func.func @write_after_barrier(%in: !b) {
  %c0 = arith.constant 0 : index
  %shared = memref.alloc() : !b
  linalg.add ins(%in, %in : !b, !b) outs(%shared : !b)
  omp.parallel {
    %e = memref.load %shared[%c0] : !b
    %writes = func.call @is_first() : () -> i1
    scf.if %writes {
      %new = memref.alloc() : !b
      linalg.mul ins(%in, %in : !b, !b) outs(%new : !b)
      func.call @wait() : () -> ()
      memref.copy %new, %shared : !b to !b
      memref.dealloc %new : !b
    } else {
      func.call @wait() : () -> ()
    }
    func.call @use(%in, %e) : (!b, i32) -> ()
    omp.terminator
  }
  memref.dealloc %shared : !b
  return
}
func.func private @is_first() -> i1

// An external function may be a barrier.
//
// CHECK-LABEL: @read_before_call
// CHECK:       linalg.copy ins(%shared
// CHECK:       func.call @wait_for_team
// CHECK:       linalg.add ins(%old, %old
func.func @read_before_call(%in: !b, %v: i32) {
  %c0 = arith.constant 0 : index
  %shared = memref.alloc() : !b
  linalg.add ins(%in, %in : !b, !b) outs(%shared : !b)
  omp.parallel {
    %old = memref.alloc() : !b
    %sum = memref.alloca() : !b
    linalg.copy ins(%shared : !b) outs(%old : !b)
    func.call @wait_for_team() : () -> ()
    linalg.add ins(%old, %old : !b, !b) outs(%sum : !b)
    memref.dealloc %old : !b
    omp.master {
      memref.store %v, %shared[%c0] : !b
      omp.terminator
    }
    func.call @use(%sum, %v) : (!b, i32) -> ()
    omp.terminator
  }
  memref.dealloc %shared : !b
  return
}
func.func private @wait_for_team()
