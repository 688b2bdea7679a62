// Anchored on functions, the pass still sees that a caller relies on getting its own buffer back.
// RUN: ir-opt %s --pass-pipeline='builtin.module(func.func(insert-deallocations))' | FileCheck %s

!b = memref<4xf32>

// CHECK-LABEL: @caller(
// CHECK:       memref.store %x, %new
// CHECK-NEXT:  memref.dealloc %new
// CHECK-NEXT:  memref.copy
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  return
func.func @caller(%x: f32, %i: index, %out: !b) {
  %a = memref.alloc() : !b
  %same, %new = call @callee(%a) : (!b) -> (!b, !b)
  memref.store %x, %same[%i] : !b
  memref.store %x, %new[%i] : !b
  memref.copy %a, %out : !b to !b
  return
}

// CHECK-LABEL: private @callee(
// CHECK-NEXT:  memref.alloc
// CHECK-NEXT:  return %a, %new
func.func private @callee(%a: !b) -> (!b, !b) {
  %new = memref.alloc() : !b
  return %a, %new : !b, !b
}
