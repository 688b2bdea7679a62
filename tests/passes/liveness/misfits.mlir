// An op that does not fit its format keeps the worst of its meaning.
// RUN: ir-opt %s --allow-unknown-syntax --optimize-allocation-liveness 2> %t | FileCheck %s

!buffer = memref<4xf32>
func.func private @tick()

// CHECK-LABEL: @store
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @store(%box: memref<!buffer>) {
  %a = memref.alloc() : !buffer
  memref.store %a into %box
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @asynchronous
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @asynchronous(%m: !buffer) {
  %a = memref.alloc() : !buffer
  gpu.memcpy from %a to %m
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @load
// CHECK:       memref.dealloc
// CHECK-NEXT:  call @tick
func.func @load() {
  %a = memref.alloc() : !buffer
  %x = memref.load from %a
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}
