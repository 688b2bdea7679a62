// A public function returns a copy of its argument, unless a caller could tell.
// RUN: ir-opt %s --split-input-file --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --split-input-file --insert-deallocations --check-buffer-lifetimes=leaks=error | diff - %t

// TOTAL-COUNT-3: bufferization.clone
// TOTAL-NOT: bufferization.clone

!b = memref<4xi32>

// The caller's one free was right for both names. After the copy, it needs another.
// CHECK-LABEL: func.func @only_read(
// CHECK-NEXT:  bufferization.clone
// CHECK:       call @only_read
// CHECK-DAG:   memref.dealloc %a
// CHECK-DAG:   memref.dealloc %r
func.func @only_read(%x: !b) -> !b {
  return %x : !b
}
func.func @caller() {
  %a = memref.alloc() : !b
  %r = call @only_read(%a) : (!b) -> !b
  memref.dealloc %r : !b
  return
}

// The outer copy hides the inner one from all callers, so one run makes both.
// CHECK-LABEL: func.func @inner(
// CHECK-NEXT:  bufferization.clone
// CHECK-LABEL: func.func @outer(
// CHECK:       bufferization.clone
func.func @inner(%x: !b) -> !b {
  return %x : !b
}
func.func @outer(%x: !b) -> !b {
  %r = call @inner(%x) : (!b) -> !b
  return %r : !b
}

// -----

!b = memref<4xi32>
memref.global "private" @table : !b = dense<1>

// CHECK-LABEL: func.func @named_again(
func.func @named_again(%x: !b) -> !b {
  // expected-warning @below {{callers get no free}}
  return %x : !b
}
func.func @writes_global(%i: index, %k: i32) -> i32 {
  %once = memref.get_global @table : !b
  %r = call @named_again(%once) : (!b) -> !b
  %again = memref.get_global @table : !b
  memref.store %k, %again[%i] : !b
  %v = memref.load %r[%i] : !b
  return %v : i32
}

// CHECK-LABEL: func.func @may_be_global(
func.func @may_be_global(%x: !b) -> !b {
  // expected-warning @below {{callers get no free}}
  return %x : !b
}
func.func private @set(%i: index, %k: i32) {
  %table = memref.get_global @table : !b
  memref.store %k, %table[%i] : !b
  return
}
func.func @callee_writes_global(%x: !b, %i: index, %k: i32) -> i32 {
  %r = call @may_be_global(%x) : (!b) -> !b
  call @set(%i, %k) : (index, i32) -> ()
  %v = memref.load %r[%i] : !b
  return %v : i32
}

// CHECK-LABEL: func.func @still_written(
func.func @still_written(%x: !b) -> !b {
  // expected-warning @below {{callers get no free}}
  return %x : !b
}
func.func @waits_after_call(%i: index, %k: i32) -> i32 {
  %a = memref.alloc() : !b
  %token = async.execute {
    memref.store %k, %a[%i] : !b
    async.yield
  }
  %r = call @still_written(%a) : (!b) -> !b
  async.await %token : !async.token
  %v = memref.load %r[%i] : !b
  return %v : i32
}

// CHECK-LABEL: func.func @head(
func.func @head(%x: !b) -> memref<2xi32> {
  %head = memref.reinterpret_cast %x to offset: [0], sizes: [2], strides: [1] : !b to memref<2xi32>
  // expected-warning @below {{callers get no free}}
  return %head : memref<2xi32>
}
func.func @looks_around(%x: !b, %i: index) -> i32 {
  %r = call @head(%x) : (!b) -> memref<2xi32>
  %all = memref.reinterpret_cast %r to offset: [0], sizes: [4], strides: [1] : memref<2xi32> to !b
  %v = memref.load %all[%i] : !b
  return %v : i32
}

// CHECK-LABEL: func.func @on_device(
func.func @on_device(%x: !b) -> !b {
  // expected-warning @below {{callers get no free}}
  return %x : !b
}
func.func @reads_on_device(%host: !b) {
  %d = gpu.alloc () : !b
  %r = call @on_device(%d) : (!b) -> !b
  gpu.memcpy %host, %r : !b, !b
  return
}
