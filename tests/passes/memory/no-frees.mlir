// A function that has no frees gets none, and one warning, however many stages see it.
// RUN: ir-opt %s --minimize-peak-memory --verify-diagnostics | FileCheck %s
// RUN: ir-opt %s --split-buffer-lifetimes --verify-diagnostics | FileCheck %s
// RUN: ir-opt %s --rematerialize-fills --verify-diagnostics | FileCheck %s
// RUN: ir-opt %s --reuse-buffers-in-place --verify-diagnostics | FileCheck %s
// RUN: ir-opt %s --sink-allocations --verify-diagnostics | FileCheck %s

// CHECK:     @two_lives
// CHECK-NOT: memref.dealloc

!b = memref<8xf32>
func.func private @use(!b)

func.func @two_lives(%x: f32, %m: !b) {
  // expected-warning @below {{@two_lives frees nothing, so little can be saved; run --insert-deallocations first}}
  %a = memref.alloc() : !b
  linalg.fill ins(%x : f32) outs(%a : !b)
  memref.copy %a, %m : !b to !b
  call @use(%m) : (!b) -> ()
  linalg.fill ins(%x : f32) outs(%a : !b)
  call @use(%a) : (!b) -> ()
  return
}

func.func @nothing_to_free() -> !b {
  %s = memref.alloca() : !b
  %a = memref.alloc() : !b
  memref.copy %s, %a : !b to !b
  return %a : !b
}
