// A buffer that has another name, or whose address matters, keeps its one allocation where it is.
// RUN: ir-opt %s --split-buffer-lifetimes | FileCheck %s --check-prefix=SPLIT
// RUN: ir-opt %s --sink-allocations | FileCheck %s --check-prefix=SINK

!buffer = memref<4xf32>
func.func private @use(!buffer)

func.func @identity(%m: !buffer) -> !buffer {
  return %m : !buffer
}

// SPLIT-LABEL: @returned_by_a_callee
// SPLIT-NOT:   memref.dealloc
// SPLIT:       call @use(%same)
func.func @returned_by_a_callee(%x: f32, %other: !buffer) {
  %a = memref.alloc() : !buffer
  %same = call @identity(%a) : (!buffer) -> !buffer
  call @use(%other) : (!buffer) -> ()
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  call @use(%same) : (!buffer) -> ()
  memref.dealloc %a : !buffer
  return
}

// Below the free of %old, %a might get its address. Nobody looks at that of %plain.
// SINK-LABEL: @tested_for_equality
// SINK:       %a = memref.alloc
// SINK:       memref.dealloc %old
// SINK:       %plain = memref.alloc
func.func @tested_for_equality() -> i1 {
  %old = memref.alloc() : !buffer
  %plain = memref.alloc() : !buffer
  %a = memref.alloc() : !buffer
  %first = memref.extract_aligned_pointer_as_index %old : !buffer -> index
  memref.dealloc %old : !buffer
  %second = memref.extract_aligned_pointer_as_index %a : !buffer -> index
  %is_same = arith.cmpi eq, %first, %second : index
  call @use(%plain) : (!buffer) -> ()
  memref.dealloc %plain : !buffer
  memref.dealloc %a : !buffer
  return %is_same : i1
}

func.func @lies_at(%m: !buffer, %known: index) -> i1 {
  %address = memref.extract_aligned_pointer_as_index %m : !buffer -> index
  %is_same = arith.cmpi eq, %address, %known : index
  return %is_same : i1
}

// SINK-LABEL: @tested_by_a_callee
// SINK:       %a = memref.alloc
// SINK:       memref.dealloc %old
func.func @tested_by_a_callee() -> i1 {
  %old = memref.alloc() : !buffer
  %a = memref.alloc() : !buffer
  %first = memref.extract_aligned_pointer_as_index %old : !buffer -> index
  memref.dealloc %old : !buffer
  %is_same = call @lies_at(%a, %first) : (!buffer, index) -> i1
  memref.dealloc %a : !buffer
  return %is_same : i1
}
