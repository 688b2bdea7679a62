// Which frees stay below a barrier, and what counts as one.
// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s
// RUN: ir-opt %s --sink-allocations | FileCheck %s --check-prefix=SINK

!buffer = memref<4xf32>

func.func @synchronize() {
  gpu.barrier
  return
}

// CHECK-LABEL: @barrier_in_a_callee
// CHECK-NEXT:  %private = memref.alloc
// CHECK-NEXT:  memref.dealloc %private
// CHECK-NEXT:  %shared = memref.alloc
// CHECK-NEXT:  call @synchronize
// CHECK-NEXT:  memref.dealloc %shared
func.func @barrier_in_a_callee() {
  %private = memref.alloc() : !buffer
  %shared = memref.alloc() : memref<4xf32, 1>
  call @synchronize() : () -> ()
  memref.dealloc %private : !buffer
  memref.dealloc %shared : memref<4xf32, 1>
  return
}

// Each thread of the launch sees the one buffer.
// CHECK-LABEL: @allocated_outside_the_threads
// CHECK:       gpu.barrier
// CHECK-NEXT:  memref.dealloc
func.func @allocated_outside_the_threads(%n: index) {
  %a = memref.alloc() : !buffer
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.barrier
    memref.dealloc %a : !buffer
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @not_its_own
// CHECK:       gpu.barrier
// CHECK-NEXT:  memref.dealloc
func.func @not_its_own(%box: memref<!buffer>) {
  %a = memref.load %box[] : memref<!buffer>
  gpu.barrier
  memref.dealloc %a : !buffer
  return
}

// For workgroup memory, an undeclared op may be a barrier.
// CHECK-LABEL: @workgroup_memory
// CHECK:       memref.dealloc %global
// CHECK-NEXT:  acme.sync
// CHECK-NEXT:  memref.dealloc %named
// CHECK-NEXT:  memref.dealloc %numbered
func.func @workgroup_memory() {
  %numbered = memref.alloc() : memref<4xf32, 3>
  %named = memref.alloc() : memref<4xf32, #gpu.address_space<workgroup>>
  %global = memref.alloc() : memref<4xf32, 1>
  "acme.sync"() : () -> ()
  memref.dealloc %global : memref<4xf32, 1>
  memref.dealloc %named : memref<4xf32, #gpu.address_space<workgroup>>
  memref.dealloc %numbered : memref<4xf32, 3>
  return
}

// SINK-LABEL: @allocations
// SINK-NEXT:  %shared = memref.alloc
// SINK-NEXT:  gpu.barrier
// SINK-NEXT:  %private = memref.alloc
func.func @allocations() {
  %private = memref.alloc() : !buffer
  %shared = memref.alloc() : memref<4xf32, 3>
  gpu.barrier
  "acme.use"(%private, %shared) : (!buffer, memref<4xf32, 3>) -> ()
  memref.dealloc %private : !buffer
  memref.dealloc %shared : memref<4xf32, 3>
  return
}
