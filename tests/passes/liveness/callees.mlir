// What a callee does to a buffer that the call does not name.
// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

!buffer = memref<4xf32>
memref.global "private" @slot : memref<!buffer> = uninitialized
func.func private @tick()

func.func @reads_the_slot(%i: index) -> f32 {
  %slot = memref.get_global @slot : memref<!buffer>
  %m = memref.load %slot[] : memref<!buffer>
  %x = memref.load %m[%i] : !buffer
  return %x : f32
}

func.func @calls_external_code() {
  call @tick() : () -> ()
  return
}

func.func @does_nothing() {
  return
}

// The argument may be the buffer in the slot.
// CHECK-LABEL: @loaded_by_a_callee
// CHECK-NEXT:  call @reads_the_slot
// CHECK-NEXT:  memref.dealloc
func.func @loaded_by_a_callee(%m: !buffer, %i: index) {
  %x = call @reads_the_slot(%i) : (index) -> f32
  call @does_nothing() : () -> ()
  memref.dealloc %m : !buffer
  return
}

// CHECK-LABEL: @seen_by_external_code
// CHECK-NEXT:  call @calls_external_code
// CHECK-NEXT:  memref.dealloc
func.func @seen_by_external_code(%m: !buffer) {
  call @calls_external_code() : () -> ()
  call @does_nothing() : () -> ()
  memref.dealloc %m : !buffer
  return
}

func.func @makes_and_publishes() -> !buffer {
  %a = memref.alloc() : !buffer
  %slot = memref.get_global @slot : memref<!buffer>
  memref.store %a, %slot[] : memref<!buffer>
  return %a : !buffer
}

// CHECK-LABEL: @result_that_the_callee_keeps
// CHECK:       call @reads_the_slot
// CHECK-NEXT:  memref.dealloc
func.func @result_that_the_callee_keeps(%i: index) {
  %a = call @makes_and_publishes() : () -> !buffer
  %x = call @reads_the_slot(%i) : (index) -> f32
  memref.dealloc %a : !buffer
  return
}

func.func @publishes(%m: !buffer) {
  %slot = memref.get_global @slot : memref<!buffer>
  memref.store %m, %slot[] : memref<!buffer>
  return
}

func.func @passes_it_on(%m: !buffer) {
  "acme.spawn"(%m) {callee = @publishes} : (!buffer) -> ()
  return
}

// An undeclared op that names a function may well call it.
// CHECK-LABEL: @kept_by_a_named_function
// CHECK:       call @reads_the_slot
// CHECK-NEXT:  memref.dealloc
func.func @kept_by_a_named_function(%i: index) {
  %a = memref.alloc() : !buffer
  call @passes_it_on(%a) : (!buffer) -> ()
  %x = call @reads_the_slot(%i) : (index) -> f32
  memref.dealloc %a : !buffer
  return
}
