// RUN: ir-opt %s --fuse-elementwise | FileCheck %s

// A nest that selects a buffer reads it under another name, so its load stays above the store.
//
// CHECK-LABEL: @f
// CHECK:       memref.load %m
// CHECK:       memref.store %zero, %a

!b = memref<4xi32>
func.func @f(%c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloca() : !b
  %b = memref.alloca() : !b
  %out = memref.alloca() : !b
  linalg.fill ins(%seven : i32) outs(%a : !b)
  %t = memref.alloc() : !b
  scf.for %i = %c0 to %c4 step %c1 {
    %m = arith.select %c, %a, %b : !b
    %e = memref.load %m[%i] : !b
    %s = arith.addi %e, %e : i32
    memref.store %s, %t[%i] : !b
  }
  %u = memref.alloc() : !b
  scf.for %i = %c0 to %c4 step %c1 {
    %e = memref.load %t[%i] : !b
    %s = arith.addi %e, %e : i32
    memref.store %s, %u[%i] : !b
  }
  memref.dealloc %t : !b
  %zero = arith.constant 0 : i32
  memref.store %zero, %a[%c0] : !b
  scf.for %i = %c0 to %c4 step %c1 {
    %e = memref.load %u[%i] : !b
    memref.store %e, %out[%i] : !b
  }
  memref.dealloc %u : !b
  call @show(%out) : (!b) -> ()
  return
}
func.func private @show(memref<4xi32>)
