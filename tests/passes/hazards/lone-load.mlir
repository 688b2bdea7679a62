// RUN: ir-opt %s --fold-producers | FileCheck %s

// The source lives until the load that takes the place of its reader.
//
// CHECK-LABEL: @f
// CHECK-NOT:   %t = memref.alloc
// CHECK:       affine.load %a
// CHECK-NEXT:  memref.dealloc %a

!b = memref<4xi32>
func.func private @set(!b)
func.func @f() -> i32 {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !b
  call @set(%a) : (!b) -> ()
  %t = memref.alloc() : !b
  affine.for %i = 0 to 4 {
    %e = affine.load %a[%i] : !b
    affine.store %e, %t[%i] : !b
  }
  memref.dealloc %a : !b
  %r = memref.load %t[%c1] : !b
  memref.dealloc %t : !b
  return %r : i32
}
