// What keeps a small buffer on the heap.
// RUN: ir-opt %s --promote-buffers-to-stack | FileCheck %s
// RUN: not ir-opt %s --promote-buffers-to-stack=max-alloc-size-in-bytes=-1 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// NEGATIVE: error: {{.*}}integers from 0 up, not -1

!buffer = memref<4xf32>

// With its padding, the second would take the frame past 1 MiB.
// CHECK-LABEL: @frame
// CHECK-NEXT:  %first = memref.alloca()
// CHECK-NEXT:  %second = memref.alloc()
// CHECK-NEXT:  %third = memref.alloca()
func.func @frame() {
  %first = memref.alloc() {alignment = 524288} : !buffer
  %second = memref.alloc() {alignment = 524288} : !buffer
  %third = memref.alloc() : !buffer
  return
}

// CHECK-LABEL: @size_that_is_no_rank
// CHECK:       memref.alloc(%twice)
func.func @size_that_is_no_rank(%n: index) {
  %twice = arith.addi %n, %n : index
  %a = memref.alloc(%twice) : memref<?xf32>
  return
}

// Below the top level, the size of a stack buffer is no affine symbol, and nor is what is worked out from it.
// CHECK-LABEL: @affine_symbols
// CHECK:       %top_level = memref.alloca()
// CHECK:       %through_arithmetic = memref.alloc()
// CHECK:       %through_a_buffer = memref.alloc()
// CHECK:       %for_an_opaque_op = memref.alloc()
// CHECK:       %for_no_affine_op = memref.alloca()
func.func @affine_symbols(%c: i1) {
  %c0 = arith.constant 0 : index
  %top_level = memref.alloc() : !buffer
  %n = memref.dim %top_level, %c0 : !buffer
  affine.for %i = 0 to %n {
  }
  scf.if %c {
    %through_arithmetic = memref.alloc() : !buffer
    %half = memref.dim %through_arithmetic, %c0 : !buffer
    %whole = arith.addi %half, %half : index
    affine.for %i = 0 to %whole {
    }
    %through_a_buffer = memref.alloc() : !buffer
    %size = memref.dim %through_a_buffer, %c0 : !buffer
    %sized = memref.alloc(%size) : memref<?xf32>
    %again = memref.dim %sized, %c0 : memref<?xf32>
    affine.for %i = 0 to %again {
    }
    %for_an_opaque_op = memref.alloc() : !buffer
    %bound = memref.dim %for_an_opaque_op, %c0 : !buffer
    affine.parallel (%i) = (0) to (symbol(%bound)) {
    }
    %for_no_affine_op = memref.alloc() : !buffer
    %plain = memref.dim %for_no_affine_op, %c0 : !buffer
    %sum = arith.addi %plain, %plain : index
  }
  return
}
