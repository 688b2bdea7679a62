// RUN: ir-opt %s --fuse-elementwise | FileCheck %s

// Nests that update one buffer in step are a chain, though each writes the source of the one before.
//
// CHECK-LABEL: @f
// CHECK-NOT:   memref.alloc
// CHECK:       math.exp
// CHECK-NEXT:  math.sin
// CHECK-NEXT:  math.cos
// CHECK-NEXT:  math.log

!b = memref<4xf32>
func.func @f(%x: !b {llvm.noalias}, %out: !b) {
  %t = memref.alloc() : !b
  affine.for %i = 0 to 4 {
    %e = affine.load %x[%i] : !b
    %r = math.exp %e : f32
    affine.store %r, %t[%i] : !b
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %t[%i] : !b
    %r = math.sin %e : f32
    affine.store %r, %t[%i] : !b
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %t[%i] : !b
    %r = math.cos %e : f32
    affine.store %r, %t[%i] : !b
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %t[%i] : !b
    %r = math.log %e : f32
    affine.store %r, %out[%i] : !b
  }
  memref.dealloc %t : !b
  return
}
