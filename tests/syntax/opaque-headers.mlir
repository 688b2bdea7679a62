// RUN: ir-opt %s --split-input-file --optimize-allocation-liveness | FileCheck %s

// A bracket may close nothing.
// CHECK-LABEL: @case_labels
// CHECK: 0) (%a) {
// CHECK: 1) (%b) {
// CHECK: acme.range ]0, 4] {a) %x b) %x}
// CHECK-NEXT: return
func.func @case_labels(%k: index, %x: i32) -> i32 {
  %r = acme.choose %k (%x : i32) -> i32
    0) (%a) {
      acme.yield %a : i32
    }
    1) (%b) {
      %n = arith.muli %b, %b : i32
      acme.yield %n : i32
    }
  acme.range ]0, 4] {a) %x b) %x}
  return %r : i32
}

// -----

// A list of types may be empty, or may stand on the next line.
// CHECK-LABEL: @no_types
// CHECK-NEXT: %a = memref.alloc
// CHECK-NEXT: %none = acme.join :
// CHECK-NEXT: acme.use %a ->
// CHECK-NEXT: memref.dealloc %a
// CHECK-NEXT: %both = acme.join %none, %none :
// CHECK-NEXT: i0, i0
func.func @no_types() {
  %a = memref.alloc() : memref<4xf32>
  %none = acme.join :
  acme.use %a ->
  memref.dealloc %a : memref<4xf32>
  %both = acme.join %none, %none :
    i0, i0
  acme.sink :
  return
}

// -----

// In a declaration, the names are parameters and no uses.
// CHECK: acme.generated @ram, @schema(in %address: i8, in %enable: i1, out data: i32)
// CHECK-NEXT: acme.extern @rom(out read: (i8) -> i8, in %clock "clk 0": i1)
acme.generated @ram, @schema(in %address: i8, in %enable: i1, out data: i32)
acme.extern @rom(out read: (i8) -> i8, in %clock "clk 0": i1)

// -----

// The label may name the header's arguments again: all or some of them, in any order.
// CHECK-LABEL: @named_twice
// CHECK: omp.target map_entries(%m -> %dev : !llvm.ptr) {
// CHECK-NEXT: ^entry(%dev: !llvm.ptr):
// CHECK: acme.scope %a = %p, %b = %p, %c = %p {
// CHECK-NEXT: ^bb0(%c: i8, %own: i16, %a: i32):
// CHECK-NEXT: acme.use %a, %b, %c, %own
func.func @named_twice(%p: !llvm.ptr) {
  %m = omp.map.info var_ptr(%p : !llvm.ptr, f64) map_clauses(to) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%m -> %dev : !llvm.ptr) {
  ^entry(%dev: !llvm.ptr):
    omp.terminator
  }
  acme.scope %a = %p, %b = %p, %c = %p {
  ^bb0(%c: i8, %own: i16, %a: i32):
    acme.use %a, %b, %c, %own
  }
  return
}
