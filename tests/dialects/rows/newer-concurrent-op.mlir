// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

// The spelling of omp.taskloop after MLIR 22. An op of a concurrency dialect that has no row gets no benefit of the doubt.
// CHECK-NOT: memref.dealloc
// CHECK: omp.taskwait
// CHECK: memref.dealloc
func.func @f(%x: f32, %lo: index, %hi: index, %st: index) {
  %a = memref.alloc() : memref<64xf32>
  omp.taskloop.context nogroup {
    omp.taskloop.wrapper {
      omp.loop_nest (%i) : index = (%lo) to (%hi) step (%st) {
        memref.store %x, %a[%i] : memref<64xf32>
        omp.yield
      }
    }
    omp.terminator
  } {omp.combined}
  omp.taskwait
  memref.dealloc %a : memref<64xf32>
  return
}
