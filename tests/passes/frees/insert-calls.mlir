// Arguments are borrowed and results are owned, unless a caller could tell a copy.
// RUN: ir-opt %s --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --insert-deallocations --check-buffer-lifetimes=leaks=ignore | diff - %t

// TOTAL-COUNT-10: dealloc %
// TOTAL-NOT: dealloc %

!b = memref<4xf32>
func.func private @use(!b)
func.func private @make(!b) -> !b
memref.global "private" @table : !b = uninitialized

// CHECK-LABEL: func.func {{(private )?}}@consume(
// CHECK-NEXT:  memref.dealloc %x
func.func private @consume(%x: !b) {
  memref.dealloc %x : !b
  return
}

// CHECK-LABEL: func.func {{(private )?}}@callee_frees(
// CHECK:       call @consume
// CHECK-NEXT:  } else {
// CHECK-NEXT:  memref.dealloc %a
func.func @callee_frees(%p: i1) {
  %a = memref.alloc() : !b
  scf.if %p {
    func.call @consume(%a) : (!b) -> ()
  }
  return
}

// CHECK-LABEL: func.func {{(private )?}}@external(
// CHECK:       call @make
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  call @use
// CHECK-NEXT:  memref.dealloc %r
// CHECK-NEXT:  call_indirect
// CHECK-NEXT:  memref.dealloc %s
func.func @external(%f: (!b) -> !b, %arg: !b) {
  %a = memref.alloc() : !b
  %r = func.call @make(%a) : (!b) -> !b
  func.call @use(%r) : (!b) -> ()
  %s = func.call_indirect %f(%arg) : (!b) -> !b
  return
}

// CHECK-LABEL: func.func {{(private )?}}@returns_borrowed(
// CHECK:       clone %arg
// CHECK-NEXT:  clone %global
// CHECK-NEXT:  clone %stack
// CHECK-NEXT:  %[[COPY:.*]] = bufferization.clone %a
// CHECK-NEXT:  return {{.*}}, %a, %[[COPY]] :
func.func @returns_borrowed(%arg: !b) -> (!b, !b, !b, !b, !b) {
  %global = memref.get_global @table : !b
  %stack = memref.alloca() : !b
  %a = memref.alloc() : !b
  return %arg, %global, %stack, %a, %a : !b, !b, !b, !b, !b
}

// CHECK-LABEL: func.func {{(private )?}}@step(
// CHECK-SAME:  -> (!b, i1 {ir_opt.owns = 0 : i64})
// CHECK:       return %r#0, %r#1
func.func private @step(%p: i1, %x: !b) -> !b {
  %r = scf.if %p -> !b {
    %new = memref.alloc() : !b
    scf.yield %new : !b
  } else {
    scf.yield %x : !b
  }
  return %r : !b
}

// CHECK-LABEL: func.func {{(private )?}}@steps(
// CHECK:       %y:2 = func.call @step
// CHECK:       arith.cmpi eq
// CHECK:       scf.if
// CHECK-NEXT:  memref.dealloc %x
// CHECK:       scf.if %r#1
// CHECK-NEXT:  memref.dealloc %r#0
func.func @steps(%p: i1, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !b
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%x = %a) -> !b {
    %y = func.call @step(%p, %x) : (i1, !b) -> !b
    func.call @use(%y) : (!b) -> ()
    scf.yield %y : !b
  }
  return
}

// CHECK-LABEL: func.func {{(private )?}}@step_in_dead_code(
// CHECK:       %r:2 = call @step
func.func @step_in_dead_code(%p: i1, %arg: !b) {
  return
^dead:
  %r = func.call @step(%p, %arg) : (i1, !b) -> !b
  return
}

// CHECK-LABEL: func.func {{(private )?}}@public_step(
// CHECK-SAME:  -> !b {
func.func @public_step(%p: i1, %x: !b) -> !b {
  %r = scf.if %p -> !b {
    %new = memref.alloc() : !b
    scf.yield %new : !b
  } else {
    scf.yield %x : !b
  }
  // expected-warning @below {{callers get no free for result 0 of @public_step: it is not always theirs}}
  return %r : !b
}

// CHECK-LABEL: func.func {{(private )?}}@writes_after_step(
// CHECK:       call @public_step
// CHECK-NEXT:  call @use
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  return
func.func @writes_after_step(%p: i1) {
  %a = memref.alloc() : !b
  %r = func.call @public_step(%p, %a) : (i1, !b) -> !b
  func.call @use(%r) : (!b) -> ()
  return
}

// CHECK-LABEL: func.func {{(private )?}}@twice(
// CHECK:       return %a, %a : !b, !b
func.func private @twice() -> (!b, !b) {
  %a = memref.alloc() : !b
  return %a, %a : !b, !b
}

// CHECK-LABEL: func.func {{(private )?}}@twins(
// CHECK:       call @use(%second)
// CHECK-NEXT:  memref.dealloc %first
// CHECK-NEXT:  return
func.func @twins() {
  %first, %second = func.call @twice() : () -> (!b, !b)
  func.call @use(%first) : (!b) -> ()
  func.call @use(%second) : (!b) -> ()
  return
}

// CHECK-LABEL: func.func {{(private )?}}@get_table(
// CHECK-SAME:  -> !b {
func.func private @get_table() -> !b {
  %global = memref.get_global @table : !b
  return %global : !b
}

// CHECK-LABEL: func.func {{(private )?}}@pass_table_on(
// CHECK-SAME:  -> !b {
func.func private @pass_table_on() -> !b {
  %r = func.call @get_table() : () -> !b
  return %r : !b
}

// CHECK-LABEL: func.func {{(private )?}}@reads_table(
// CHECK-NOT:   scf.if
func.func @reads_table(%x: f32, %i: index) -> f32 {
  %r = func.call @pass_table_on() : () -> !b
  %global = memref.get_global @table : !b
  memref.store %x, %global[%i] : !b
  %y = memref.load %r[%i] : !b
  return %y : f32
}

// CHECK-LABEL: func.func {{(private )?}}@recursive(
// CHECK-SAME:  -> !b {
// CHECK:       gpu.memcpy
// CHECK-NEXT:  gpu.dealloc %inner
func.func private @recursive(%p: i1) -> !b {
  %r = scf.if %p -> !b {
    %inner = func.call @recursive(%p) : (i1) -> !b
    %d = gpu.alloc () : !b
    gpu.memcpy %d, %inner : !b, !b
    scf.yield %d : !b
  } else {
    %d = gpu.alloc () : !b
    scf.yield %d : !b
  }
  return %r : !b
}

// CHECK-LABEL: func.func {{(private )?}}@two_kinds(
func.func @two_kinds(%p: i1) -> !b {
  cf.cond_br %p, ^host, ^device
^host:
  %h = memref.alloc() : !b
  return %h : !b
^device:
  %d = gpu.alloc () : !b
  // expected-warning @below {{callers get no free for result 0 of @two_kinds: different ops free}}
  return %d : !b
}

// CHECK-LABEL: func.func {{(private )?}}@calls_two_kinds(
// CHECK-NEXT:  call @two_kinds
// CHECK-NEXT:  return
func.func @calls_two_kinds(%p: i1) {
  %r = func.call @two_kinds(%p) : (i1) -> !b
  return
}
