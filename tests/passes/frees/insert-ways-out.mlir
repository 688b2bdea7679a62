// A buffer is left, with a warning, where it leaves by a way that cannot take a free or a flag.
// RUN: ir-opt %s --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --insert-deallocations | diff - %t

// TOTAL-NOT: dealloc
// TOTAL: @terminator_left_out

!b = memref<4xf32>

func.func @unknown_yield() {
  // expected-note @below {{here}}
  %r:2 = scf.execute_region -> (!b, !b) {
    %stack = memref.alloca() : !b
    // expected-warning @below {{gets no free: it goes on by a way}}
    %a = memref.alloc() : !b
    "acme.yield"(%stack, %a) : (!b, !b) -> ()
  }
  "acme.use"(%r#1) : (!b) -> ()
  return
}

func.func @either_of_two(%x: !b) -> !b {
  // expected-warning @below {{gets no free: it goes on by a way}}
  %a = memref.alloc() : !b
  %r:2 = memref.distinct_objects %a, %x : !b, !b
  // expected-note @below {{here}}
  return %r#1 : !b
}

llvm.func @may_throw()
llvm.func @personality(...) -> i32
llvm.func @shared_landing_pad() attributes {personality = @personality} {
  llvm.invoke @may_throw() to ^first unwind ^pad : () -> ()
^first:
  // expected-warning @below {{gets no free: it goes on by a way}}
  %a = memref.alloc() : !b
  // expected-note @below {{here}}
  llvm.invoke @may_throw() to ^second unwind ^pad : () -> ()
^second:
  "acme.use"(%a) : (!b) -> ()
  llvm.return
^pad:
  %error = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.resume %error : !llvm.struct<(ptr, i32)>
}

// The last op of this loop is no terminator.
// CHECK-LABEL: @terminator_left_out(
// CHECK:       "acme.use"
// CHECK-NEXT:  memref.dealloc %a
func.func @terminator_left_out() {
  scf.forall (%i) in (4) {
    %a = memref.alloc() : !b
    "acme.use"(%a, %i) : (!b, index) -> ()
  }
  return
}
