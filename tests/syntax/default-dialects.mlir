// RUN: ir-opt %s --split-input-file --optimize-allocation-liveness | FileCheck %s

// In an async.func, these are the ops of async: the free stays behind the wait, and goes no further.
// CHECK-LABEL: async.func @group
// CHECK: %group = create_group %one
// CHECK-NEXT: %task = execute {
// CHECK-NOT: memref.dealloc
// CHECK: %rank = add_to_group %task, %group
// CHECK-NEXT: %two = arith.constant
// CHECK-NEXT: {{^ *}}await_all %group
// CHECK-NEXT: memref.dealloc %buf
// CHECK-NEXT: %three = arith.constant
// CHECK-NEXT: {{^ *}}return
async.func @group(%x: i32) -> !async.token {
  %one = arith.constant 1 : index
  %buf = memref.alloc() : memref<i32>
  %group = create_group %one : !async.group
  %task = execute {
    memref.store %x, %buf[] : memref<i32>
    async.yield
  }
  %rank = add_to_group %task, %group : !async.token
  %two = arith.constant 2 : index
  await_all %group
  %three = arith.constant 3 : index
  memref.dealloc %buf : memref<i32>
  return
}

// -----

// An op with no prefix and no results is not part of the opaque op before it, even on the same line.
// CHECK-LABEL: async.func @caller
// CHECK: %called = call @callee(%a)
// CHECK-NEXT: {{^ *}}await %called
// CHECK-NEXT: memref.dealloc %a
// CHECK-NEXT: %task = async.execute {
// CHECK: {{^ *}}await %task
// CHECK-NEXT: {{^ *}}return
async.func @callee(%m: memref<i32>) -> !async.token {
  %v = memref.load %m[] : memref<i32>
  return
}
async.func @caller() -> !async.token {
  %a = memref.alloc() : memref<i32>
  %called = call @callee(%a) : (memref<i32>) -> !async.token
  await %called : !async.token
  %task = async.execute { async.yield } await %task : !async.token
  memref.dealloc %a : memref<i32>
  return
}

// -----

// `case` and `default` belong to the switch, and `verbatim` is the next op.
// CHECK-LABEL: emitc.func @c
// CHECK-NEXT: %a = memref.alloc
// CHECK-NEXT: {{^ *}}switch %k
// CHECK-NEXT: case 2 {
// CHECK: default {
// CHECK: memref.dealloc %a
// CHECK-NEXT: {{^ *}}verbatim "sync();"
emitc.func @c(%k: index, %x: i32) {
  %a = memref.alloc() : memref<i32>
  switch %k : index
  case 2 {
    memref.store %x, %a[] : memref<i32>
    %y = add %x, %x : (i32, i32) -> i32
    yield
  }
  default {
    yield
  }
  verbatim "sync();"
  memref.dealloc %a : memref<i32>
  return
}

// -----

// CHECK-LABEL: shape.function_library
// CHECK-NEXT: {{^ *}}func @same
// CHECK-NEXT: %a = memref.alloc
// CHECK-NEXT: %s = shape_of %a
// CHECK-NEXT: memref.dealloc %a
shape.function_library @shapes {
  func @same(%v: !shape.value_shape) -> !shape.shape {
    %a = memref.alloc() : memref<4xf32>
    %s = shape_of %a : memref<4xf32> -> !shape.shape
    %t = shape_of %v : !shape.value_shape -> !shape.shape
    memref.dealloc %a : memref<4xf32>
    return %s : !shape.shape
  }
} mapping {
  test.op = @same
}

// -----

// CHECK-LABEL: pdl.pattern
// CHECK: {{^ *}}rewrite %root {
// CHECK-NEXT: {{^ *}}erase %root
// CHECK: transform.sequence
// CHECK: {{^ *}}print %op
// CHECK-NEXT: {{^ *}}apply_cse to %op
pdl.pattern : benefit(1) {
  %root = operation "test.op"
  rewrite %root {
    erase %root
  }
}
transform.sequence failures(propagate) {
^bb0(%op: !transform.any_op):
  print %op : !transform.any_op
  apply_cse to %op : !transform.any_op
}
