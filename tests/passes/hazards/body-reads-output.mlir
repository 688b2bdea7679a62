// RUN: ir-opt %s --split-buffer-lifetimes | FileCheck %s

// A body runs before its op stores, so a load in it reads the old element.
//
// CHECK-LABEL: @f
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
// CHECK:       return

!s = memref<i32>
func.func @f(%v: i32) -> i32 {
  %a = memref.alloc() : !s
  memref.store %v, %a[] : !s
  linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%a : !s) {
  ^bb0(%out: i32):
    %one = arith.constant 1 : i32
    %old = memref.load %a[] : !s
    %new = arith.addi %old, %one : i32
    linalg.yield %new : i32
  }
  %r = memref.load %a[] : !s
  memref.dealloc %a : !s
  return %r : i32
}
