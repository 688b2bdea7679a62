// RUN: ir-opt %s --fold-producers | FileCheck %s

// A nest that makes a view is a block with buffers of its own, and goes when it is folded.
//
// CHECK-LABEL: @f
// CHECK-NOT:   %t = memref.alloc
// CHECK:       call @use

!b = memref<4x4xi32>
!row = memref<4xi32, strided<[1], offset: ?>>
func.func @f(%a: !b, %out: !b) {
  %t = memref.alloc() : !b
  affine.for %i = 0 to 4 {
    %row = memref.subview %a[%i, 0] [1, 4] [1, 1] : !b to !row
    affine.for %j = 0 to 4 {
      %e = affine.load %row[%j] : !row
      affine.store %e, %t[%j, %i] : !b
    }
  }
  %r = memref.alloc() : !b
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %e = affine.load %t[%i, %j] : !b
      %s = arith.addi %e, %e : i32
      affine.store %s, %r[%j, %i] : !b
    }
  }
  memref.dealloc %t : !b
  call @use(%r) : (!b) -> ()
  memref.dealloc %r : !b
  return
}
func.func private @use(!b)
