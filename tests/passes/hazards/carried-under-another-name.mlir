// RUN: ir-opt %s --forward-copies | FileCheck %s --check-prefix=KEPT
// RUN: ir-opt %s --fold-producers | FileCheck %s --check-prefix=KEPT
// RUN: ir-opt %s --minimize-peak-memory --check-buffer-lifetimes | FileCheck %s --check-prefix=KEPT
// RUN: ir-opt %s --reorder-ops | FileCheck %s --check-prefix=ORDER

// A loop that only reads what it carries still gives it another name, under which it may be written or freed.
// So no read of the first value moves below the loop.
//
// KEPT-LABEL:  @read_after_loop
// KEPT:        memref.load %saved
//
// ORDER-LABEL: @read_before_loop
// ORDER:       memref.copy %x
// ORDER:       scf.for

!b = memref<64xi32>
!part = memref<64xi32, strided<[1]>>
!big = memref<1024xi32>
func.func @read_after_loop(%in: !b, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %x = memref.alloc() : !b
  linalg.add ins(%in, %in : !b, !b) outs(%x : !b)
  %saved = memref.alloc() : !b
  affine.for %i = 0 to 64 {
    %e = affine.load %x[%i] : !b
    affine.store %e, %saved[%i] : !b
  }
  %r, %sum = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %s = %zero) -> (!b, i32) {
    %e = memref.load %a[%i] : !b
    %t = arith.addi %s, %e : i32
    scf.yield %a, %t : !b, i32
  }
  memref.store %sum, %r[%c1] : !b
  memref.dealloc %r : !b
  %old = memref.load %saved[%c1] : !b
  memref.dealloc %saved : !b
  return %old : i32
}
func.func @read_before_loop(%v: i32, %n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !big
  %of_a = memref.subview %a[0] [64] [1] : !big to !part
  linalg.fill ins(%v : i32) outs(%a : !big)
  %k = memref.load %a[%n] : !big
  %x = memref.alloc() : !b
  linalg.fill ins(%k : i32) outs(%x : !b)
  %b = memref.alloc() : !big
  %of_b = memref.subview %b[0] [64] [1] : !big to !part
  memref.copy %x, %of_b : !b to !part
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !b {
    scf.yield %t : !b
  }
  linalg.add ins(%of_a, %of_a : !part, !part) outs(%r : !b)
  memref.dealloc %a : !big
  %p = memref.load %b[%c0] : !big
  memref.dealloc %b : !big
  %q = memref.load %r[%c0] : !b
  memref.dealloc %r : !b
  return %p, %q : i32, i32
}
