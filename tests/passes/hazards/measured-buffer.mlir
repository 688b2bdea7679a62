// RUN: ir-opt %s --fold-producers | FileCheck %s

// A buffer whose size is taken would stay after a fold, and its source with it.
//
// CHECK-LABEL: @f
// CHECK:       memref.dealloc %a
// CHECK:       %r = memref.alloc

!b = memref<?xi32>
func.func @f(%n: index, %v: i32) -> !b {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) : !b
  linalg.fill ins(%v : i32) outs(%a : !b)
  memref.store %v, %a[%c0] : !b
  %t = memref.alloc(%n) : !b
  memref.copy %a, %t : !b to !b
  memref.dealloc %a : !b
  %size = memref.dim %t, %c0 : !b
  %r = memref.alloc(%size) : !b
  linalg.add ins(%t, %t : !b, !b) outs(%r : !b)
  memref.dealloc %t : !b
  return %r : !b
}
