// A free that may be for a result that callers do not own stays, although the other buffer that it may be for leaks.
// RUN: ir-opt %s --insert-deallocations --verify-diagnostics | FileCheck %s

!b = memref<4xi32>
func.func @pick(%c: i1, %a: !b) -> !b {
  %r = scf.if %c -> !b {
    %new = memref.alloc() : !b
    scf.yield %new : !b
  } else {
    scf.yield %a : !b
  }
  return %r : !b
}

// CHECK-LABEL: func.func @caller(
// CHECK: memref.dealloc %either
// CHECK: memref.dealloc %r
func.func @caller(%c: i1, %d: i1, %a: !b) {
  %r = call @pick(%c, %a) : (i1, !b) -> !b
  "acme.write"(%r) : (!b) -> ()
  // expected-warning @below {{%own gets no free: another op may free it}}
  %own = memref.alloc() : !b
  %either = arith.select %d, %r, %own : !b
  scf.if %c {
    scf.if %d {
      // expected-note @below {{here}}
      memref.dealloc %either : !b
    } else {
      memref.dealloc %r : !b
    }
  }
  return
}
