// RUN: ir-opt %s --load-ops %S/shaped-like.toml --sink-allocations | FileCheck %s
// RUN: ir-opt %s --load-ops %S/shaped-like.toml --minimize-peak-memory | FileCheck %s

// An allocation or a view that takes its shape from another buffer stays above that buffer's free.

!b = memref<?xf32>
func.func private @use(!b)

// CHECK-LABEL: @allocation
// CHECK:       acme.alloc_like
// CHECK:       memref.dealloc %model
func.func @allocation(%n: index) {
  %model = memref.alloc(%n) : !b
  call @use(%model) : (!b) -> ()
  %t = "acme.alloc_like"(%model) : (!b) -> !b
  memref.dealloc %model : !b
  call @use(%t) : (!b) -> ()
  memref.dealloc %t : !b
  return
}

// CHECK-LABEL: @view
// CHECK:       acme.view_like
// CHECK:       memref.dealloc %model
func.func @view(%n: index) {
  %model = memref.alloc(%n) : !b
  %t = memref.alloc(%n) : !b
  %v = "acme.view_like"(%t, %model) : (!b, !b) -> !b
  call @use(%model) : (!b) -> ()
  memref.dealloc %model : !b
  call @use(%v) : (!b) -> ()
  memref.dealloc %t : !b
  return
}
