// RUN: ir-opt %s --load-ops=%S/Inputs/alias-checks.toml --optimize-allocation-liveness -o %t
// RUN: FileCheck %s --input-file %t
// RUN: ir-opt %t --load-ops=%S/Inputs/alias-checks.toml --optimize-allocation-liveness | diff - %t
// RUN: ir-opt %s --load-ops=%S/Inputs/alias-checks.toml --optimize-allocation-liveness --explain -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY

!b = memref<8xf32>
!addresses = memref<2xindex>
func.func private @use(!b)
func.func private @tick() -> index

// What a loop carries is never the buffer that this turn made.
// CHECK-LABEL: @known
// CHECK:       memref.copy
// CHECK-NEXT:  memref.dealloc %old
// CHECK-NEXT:  linalg.fill
// CHECK-NEXT:  affine.yield
// WHY: remark: alias check removed: it is always true
func.func @known(%n: index, %x: f32, %first: !b) -> !b {
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    %new = memref.alloc() : !b
    memref.copy %old, %new : !b to !b
    linalg.fill ins(%x : f32) outs(%new : !b)
    %p = memref.extract_aligned_pointer_as_index %old : !b -> index
    %q = memref.extract_aligned_pointer_as_index %new : !b -> index
    %differ = arith.cmpi ne, %p, %q : index
    scf.if %differ { memref.dealloc %old : !b }
    affine.yield %new : !b
  }
  return %r : !b
}

// CHECK-LABEL: @not_known
// CHECK:       arith.select
// CHECK:       arith.cmpi eq
// CHECK:       memref.alloc
// WHY: remark: alias check moved up to where both buffers exist
func.func @not_known(%c: i1, %m: !b) -> !b {
  %a = memref.alloc() : !b
  %s = arith.select %c, %a, %m : !b
  %t = memref.alloc() : !b
  call @use(%t) : (!b) -> ()
  memref.dealloc %t : !b
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %q = memref.extract_aligned_pointer_as_index %s : !b -> index
  %differ = arith.cmpi ne, %p, %q : index
  scf.if %differ { memref.dealloc %a : !b }
  return %s : !b
}

// After the first turn, the two are one buffer.
// CHECK-LABEL: @same_in_a_later_turn
// CHECK:       arith.cmpi
// CHECK-NEXT:  scf.if
func.func @same_in_a_later_turn(%n: index) {
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %r:2 = affine.for %i = 0 to %n iter_args(%x = %a, %y = %b) -> (!b, !b) {
    affine.yield %y, %y : !b, !b
  }
  %p = memref.extract_aligned_pointer_as_index %r#0 : !b -> index
  %q = memref.extract_aligned_pointer_as_index %r#1 : !b -> index
  %differ = arith.cmpi ne, %p, %q : index
  scf.if %differ { memref.dealloc %r#0 : !b }
  return
}

// CHECK-LABEL: @reallocated_in_place
// CHECK:       arith.cmpi
func.func @reallocated_in_place(%a: !b) -> (memref<4xf32>, i1) {
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %b = memref.realloc %a : !b to memref<4xf32>
  %q = memref.extract_aligned_pointer_as_index %b : memref<4xf32> -> index
  %same = arith.cmpi eq, %p, %q : index
  return %b, %same : memref<4xf32>, i1
}

func.func private @compare(%in: !addresses, %out: memref<1xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = memref.load %in[%c0] : !addresses
  %q = memref.load %in[%c1] : !addresses
  %differ = arith.cmpi ne, %p, %q : index
  memref.store %differ, %out[%c0] : memref<1xi1>
  return
}

// CHECK-LABEL: @helper(
// CHECK-NOT:   call @compare
// CHECK:       arith.cmpi eq
// CHECK-NOT:   memref.load
// CHECK:       return
// WHY: remark: alias check removed: the comparisons whose answers are not known are made directly
func.func @helper(%a: !b, %b: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %in = memref.alloc() : !addresses
  %out = memref.alloc() : memref<1xi1>
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %q = memref.extract_aligned_pointer_as_index %b : !b -> index
  memref.store %p, %in[%c0] : !addresses
  memref.store %q, %in[%c1] : !addresses
  call @compare(%in, %out) : (!addresses, memref<1xi1>) -> ()
  memref.dealloc %in : !addresses
  cf.br ^later
^later:
  %differ = memref.load %out[%c0] : memref<1xi1>
  scf.if %differ { memref.dealloc %a : !b }
  memref.dealloc %out : memref<1xi1>
  return
}

func.func private @ticks(%in: memref<1xindex>) {
  %time = call @tick() : () -> index
  return
}

// CHECK-LABEL: @helper_with_an_effect
// CHECK:       call @ticks
func.func @helper_with_an_effect(%a: !b) {
  %c0 = arith.constant 0 : index
  %in = memref.alloca() : memref<1xindex>
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  memref.store %p, %in[%c0] : memref<1xindex>
  call @ticks(%in) : (memref<1xindex>) -> ()
  return
}

func.func private @ignores(%in: memref<1xindex>) {
  return
}

// CHECK-LABEL: @list_freed_with_a_buffer
// CHECK:       bufferization.dealloc ({{.*}}%a
func.func @list_freed_with_a_buffer(%a: !b, %c: i1) {
  %c0 = arith.constant 0 : index
  %in = memref.alloc() : memref<1xindex>
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  memref.store %p, %in[%c0] : memref<1xindex>
  call @ignores(%in) : (memref<1xindex>) -> ()
  bufferization.dealloc (%in, %a : memref<1xindex>, !b) if (%c, %c)
  return
}

func.func private @is_pair(%in: memref<?xindex>, %out: memref<1xi1>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %size = memref.dim %in, %c0 : memref<?xindex>
  %is_pair = arith.cmpi eq, %size, %c2 : index
  memref.store %is_pair, %out[%c0] : memref<1xi1>
  return
}

// CHECK-LABEL: @part_of_a_list
// CHECK:       call @is_pair
func.func @part_of_a_list(%a: !b) -> i1 {
  %c0 = arith.constant 0 : index
  %in = memref.alloca() : !addresses
  %out = memref.alloca() : memref<1xi1>
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  memref.store %p, %in[%c0] : !addresses
  %part = memref.reinterpret_cast %in to offset: [0], sizes: [1], strides: [1] : !addresses to memref<1xindex>
  %any = memref.cast %part : memref<1xindex> to memref<?xindex>
  call @is_pair(%any, %out) : (memref<?xindex>, memref<1xi1>) -> ()
  %is_pair = memref.load %out[%c0] : memref<1xi1>
  return %is_pair : i1
}

func.func private @shrink(%x: !b) -> memref<4xf32> {
  %r = memref.realloc %x : !b to memref<4xf32>
  return %r : memref<4xf32>
}

// A callee's reallocation may stay in place too.
// CHECK-LABEL: @reallocated_by_callee
// CHECK:       %same = arith.cmpi
// CHECK:       return %same
func.func @reallocated_by_callee() -> i1 {
  %a = memref.alloc() : !b
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %r = call @shrink(%a) : (!b) -> memref<4xf32>
  %q = memref.extract_aligned_pointer_as_index %r : memref<4xf32> -> index
  %same = arith.cmpi eq, %p, %q : index
  memref.dealloc %r : memref<4xf32>
  return %same : i1
}
