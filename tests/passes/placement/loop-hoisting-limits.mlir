// What keeps an allocation in its loop.
// RUN: ir-opt %s --buffer-loop-hoisting | FileCheck %s

// The loop may be empty, so only a harmless size leaves it.
// CHECK-LABEL: @harmless_sizes
// CHECK:       %constant = memref.alloc
// CHECK-NEXT:  %rank = memref.alloc
// CHECK-NEXT:  %alike = memref.alloc
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %negative = memref.alloc
// CHECK-NEXT:  %huge = memref.alloc
// CHECK-NEXT:  %square = memref.alloc
// CHECK-NEXT:  %perhaps_square = memref.alloc
// CHECK-NEXT:  %outer_product = memref.alloc
// CHECK-NEXT:  %many_times = memref.alloc
// CHECK-NEXT:  %on_stack = memref.alloca
func.func @harmless_sizes(%n: index, %m: memref<?x?xf32>, %other: memref<?x?xf32>, %any: memref<*xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %minus = arith.constant -1 : index
  %billion = arith.constant 1000000000 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32>
  %columns = memref.dim %m, %c1 : memref<?x?xf32>
  %either = memref.dim %m, %n : memref<?x?xf32>
  %others = memref.dim %other, %c1 : memref<?x?xf32>
  %dimensions = memref.rank %any : memref<*xf32>
  affine.for %i = 0 to %n {
    %negative = memref.alloc(%minus) : memref<?xf32>
    %huge = memref.alloc(%billion) : memref<?xf32>
    %square = memref.alloc(%rows, %rows) : memref<?x?xf32>
    %perhaps_square = memref.alloc(%rows, %either) : memref<?x?xf32>
    %outer_product = memref.alloc(%rows, %others) : memref<?x?xf32>
    %many_times = memref.alloc(%rows) : memref<?x100000xf32>
    %on_stack = memref.alloca(%rows) : memref<?xf32>
    %constant = memref.alloc(%c1) : memref<?xf32>
    %rank = memref.alloc(%dimensions) : memref<?xf32>
    %alike = memref.alloc(%rows, %columns) : memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @sized_in_the_loop
// CHECK-NEXT:  affine.for
func.func @sized_in_the_loop() {
  affine.for %i = 0 to 4 {
    %a = memref.alloc(%i) : memref<?xf32>
  }
  return
}

// The second would take the frame past 256 KiB. The heap has no such limit.
// CHECK-LABEL: @frame
// CHECK-NEXT:  %heap = memref.alloc
// CHECK-NEXT:  %first = memref.alloca
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %second = memref.alloca
func.func @frame() {
  affine.for %i = 0 to 4 {
    %first = memref.alloca() : memref<200000xi8>
    %second = memref.alloca() : memref<200000xi8>
    %heap = memref.alloc() : memref<200000xi8>
  }
  return
}

// CHECK-LABEL: @recursion
// CHECK-NEXT:  %heap = memref.alloc
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %stack = memref.alloca
func.func @recursion(%n: index) {
  affine.for %i = 0 to %n {
    %stack = memref.alloca() : memref<4xf32>
    %heap = memref.alloc() : memref<4xf32>
  }
  call @recursion(%n) : (index) -> ()
  return
}

// The loop is the only allocation scope.
// CHECK-LABEL: @no_scope_outside
// CHECK-NEXT:  %heap = memref.alloc
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %stack = memref.alloca
async.func @no_scope_outside() -> !async.token {
  affine.for %i = 0 to 4 {
    %stack = memref.alloca() : memref<4xf32>
    %heap = memref.alloc() : memref<4xf32>
  }
  return
}

// Out of the loop, it would also pass the barrier that stands below it.
// CHECK-LABEL: @barrier_in_the_loop
// CHECK-NEXT:  %private = memref.alloc
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %shared = memref.alloc
func.func @barrier_in_the_loop() {
  affine.for %i = 0 to 4 {
    %shared = memref.alloc() : memref<4xf32, 3>
    %private = memref.alloc() : memref<4xf32>
    gpu.barrier
  }
  return
}
