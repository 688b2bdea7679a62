// Buffers that a loop carries to its next turn.
// RUN: ir-opt %s --split-input-file --plan-arena --check-buffer-lifetimes=leaks=error -o %t
// RUN: FileCheck %s < %t
// RUN: grep dealloc %t | not grep -v -e %%arena -e %%result

!b = memref<16xf32>
// CHECK-LABEL: @two_slots_and_no_flag
// CHECK: memref.alloc() {{.*}} memref<128xi8>
// CHECK: iter_args(%old = %in) ->
// CHECK: %[[OLD:.*]] = memref.extract_aligned_pointer_as_index %old
// CHECK: %[[TAKEN:.*]] = arith.cmpi eq, %{{.*}}, %[[OLD]]
// CHECK: %[[NEW:.*]] = arith.select %[[TAKEN]]
// CHECK: memref.copy %old, %[[NEW]]
// CHECK-NOT: scf.if
// CHECK: memref.dealloc %arena
func.func @two_slots_and_no_flag(%n: index, %in: !b, %out: !b) {
  %false = arith.constant false
  %true = arith.constant true
  %r:2 = affine.for %i = 0 to %n iter_args(%old = %in, %owned = %false) -> (!b, i1) {
    %new = memref.alloc() : !b
    memref.copy %old, %new : !b to !b
    scf.if %owned {
      memref.dealloc %old : !b
    }
    affine.yield %new, %true : !b, i1
  }
  memref.copy %r#0, %out : !b to !b
  bufferization.dealloc (%r#0 : !b) if (%r#1)
  return
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @one_slot_if_the_old_one_is_dead
// CHECK: memref.alloc() {{.*}} memref<64xi8>
// CHECK-NOT: arith.select
// CHECK: memref.dealloc %arena
func.func @one_slot_if_the_old_one_is_dead(%n: index, %out: !b) {
  %first = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    memref.copy %old, %out : !b to !b
    memref.dealloc %old : !b
    %new = memref.alloc() : !b
    affine.yield %new : !b
  }
  memref.dealloc %r : !b
  return
}

// -----

!b = memref<16xf32>
// The buffers that the loop starts from are in two of the three slots.
// CHECK-LABEL: @two_turns_back
// CHECK: memref.alloc() {{.*}} memref<192xi8>
// CHECK: memref.dealloc %arena
func.func @two_turns_back(%n: index) {
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %r:2 = affine.for %i = 0 to %n iter_args(%older = %a, %old = %b) -> (!b, !b) {
    %new = memref.alloc() : !b
    linalg.add ins(%older, %old : !b, !b) outs(%new : !b)
    memref.dealloc %older : !b
    affine.yield %old, %new : !b, !b
  }
  memref.dealloc %r#0 : !b
  memref.dealloc %r#1 : !b
  return
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @the_result_is_one_of_the_slots
// CHECK-NEXT: %result = memref.alloc() {{.*}} memref<16xf32>
// CHECK-NEXT: %arena = memref.alloc() {{.*}} memref<64xi8>
// CHECK-NEXT: iter_args(%old = %result)
// CHECK-NOT: memref.alloc
// CHECK: scf.if
// CHECK-NEXT: memref.copy %r, %result
// CHECK: memref.dealloc %arena
// CHECK-NEXT: return %result
func.func @the_result_is_one_of_the_slots(%n: index) -> !b {
  %first = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    %new = memref.alloc() : !b
    memref.copy %old, %new : !b to !b
    memref.dealloc %old : !b
    affine.yield %new : !b
  }
  return %r : !b
}

// -----

!b = memref<16xf32>
// %new and %kept share a pool, so filling either result could overwrite the other.
// CHECK-LABEL: @no_result_holds_another
// CHECK: scf.for
// CHECK-NEXT: arith.constant
// CHECK-NOT: %result
// CHECK: scf.yield
// CHECK: memref.dealloc %arena
func.func @no_result_holds_another(%n: index, %c: i1) -> (!b, !b) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %first = memref.alloc() : !b
  %second = memref.alloc() : !b
  %r:3 = scf.for %i = %zero to %n step %one iter_args(%a = %first, %b = %second, %either = %first) -> (!b, !b, !b) {
    %new = memref.alloc() : !b
    %kept = memref.alloc() : !b
    linalg.add ins(%a, %either : !b, !b) outs(%new : !b)
    memref.copy %b, %kept : !b to !b
    %next = arith.select %c, %new, %kept : !b
    scf.yield %new, %kept, %next : !b, !b, !b
  }
  return %r#0, %r#1 : !b, !b
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @a_way_out_with_no_result
// CHECK: memref.dealloc %result
// CHECK-NEXT: memref.dealloc %arena
// CHECK-NEXT: ub.unreachable
// CHECK: return %result
func.func @a_way_out_with_no_result(%n: index, %fails: i1) -> !b {
  cf.cond_br %fails, ^fail, ^work
^fail:
  ub.unreachable
^work:
  %first = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    %new = memref.alloc() : !b
    memref.copy %old, %new : !b to !b
    memref.dealloc %old : !b
    affine.yield %new : !b
  }
  return %r : !b
}
