// Each result of a call that may be new is freed after all that needs it, or there is a warning.
// RUN: ir-opt %s --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --insert-deallocations --check-buffer-lifetimes=leaks=ignore | diff - %t

// TOTAL-NOT: {{clone|owns}}
// TOTAL-COUNT-5: dealloc %
// TOTAL-NOT: {{dealloc|clone|owns}}

!b = memref<4xi32>

func.func private @same(%x: !b) -> !b {
  return %x : !b
}
func.func private @handed_back() -> !b {
  %a = memref.alloc() : !b
  %r = call @same(%a) : (!b) -> !b
  return %r : !b
}
// CHECK-LABEL: func.func @takes_what_was_handed_back(
// CHECK-NEXT:  call @handed_back
// CHECK-NEXT:  memref.dealloc %r
func.func @takes_what_was_handed_back() {
  %r = call @handed_back() : () -> !b
  return
}

func.func private @external_with_handle() -> (!b, !acme.handle)
func.func private @with_handle() -> (!b, !acme.handle) {
  %a = memref.alloc() : !b
  %handle = "acme.wrap"(%a) : (!b) -> !acme.handle
  return %a, %handle : !b, !acme.handle
}
// CHECK-LABEL: func.func @handles(
// CHECK:       "acme.use"(%r#1)
// CHECK-NEXT:  memref.dealloc %r#0
// CHECK:       "acme.use"(%s#1)
// CHECK-NEXT:  memref.dealloc %s#0
func.func @handles() {
  %r:2 = call @with_handle() : () -> (!b, !acme.handle)
  "acme.use"(%r#1) : (!acme.handle) -> ()
  %s:2 = call @external_with_handle() : () -> (!b, !acme.handle)
  "acme.use"(%s#1) : (!acme.handle) -> ()
  return
}

async.func @later() -> !async.value<!b> {
  %a = memref.alloc() : !b
  return %a : !b
}
func.func private @new(%x: !b) -> !b {
  %a = memref.alloc() : !b
  return %a : !b
}
func.func private @lends(%x: !b) -> !b {
  return %x : !b
}
func.func @not_plainly_called(%p: i1, %x: !b) {
  // expected-warning @below {{%value gets no free: the call is asynchronous}}
  %value = async.call @later() : () -> !async.value<!b>
  %f = func.constant @new : (!b) -> !b
  %g = func.constant @lends : (!b) -> !b
  %either = arith.select %p, %f, %g : (!b) -> !b
  // expected-warning @below {{may reach a function that only lends it}}
  %r = func.call_indirect %either(%x) : (!b) -> !b
  return
}

// What reaches these two does not know of a new result.
"acme.table"() {entries = [@in_table]} : () -> ()
func.func private @in_table(%p: i1, %x: !b) -> !b {
  cf.cond_br %p, ^new, ^old
^new:
  %a = memref.alloc() : !b
  return %a : !b
^old:
  // expected-warning @below {{callers get no free for result 0 of @in_table}}
  return %x : !b
}
func.func private @for_c(%p: i1, %x: !b) -> !b attributes {llvm.emit_c_interface} {
  cf.cond_br %p, ^new, ^old
^new:
  %a = memref.alloc() : !b
  return %a : !b
^old:
  // expected-warning @below {{callers get no free for result 0 of @for_c}}
  return %x : !b
}
func.func private @in_other_space() -> memref<4xi32, 1> {
  %a = memref.alloc() : !b
  %cast = memref.memory_space_cast %a : !b to memref<4xi32, 1>
  // expected-warning @below {{callers get no free for result 0 of @in_other_space}}
  return %cast : memref<4xi32, 1>
}
func.func @gets_no_frees(%p: i1, %x: !b) {
  %r = call @in_table(%p, %x) : (i1, !b) -> !b
  %s = call @for_c(%p, %r) : (i1, !b) -> !b
  "acme.use"(%s) : (!b) -> ()
  %t = call @in_other_space() : () -> memref<4xi32, 1>
  return
}

// Nothing would read a flag here, so none is made.
// CHECK-LABEL: func.func @only_lent(
// CHECK-NEXT:  %r = scf.if %p -> (!b) {
func.func @only_lent(%p: i1, %cell: memref<!b>) -> !b {
  %r = scf.if %p -> !b {
    %a = memref.alloc() : !b
    %b = memref.alloc() : !b
    %either = arith.select %p, %a, %b : !b
    scf.yield %either : !b
  } else {
    %old = memref.load %cell[] : memref<!b>
    scf.yield %old : !b
  }
  // expected-warning @below {{callers get no free for result 0 of @only_lent}}
  return %r : !b
}
