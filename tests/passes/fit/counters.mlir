// An op that asks where it is gets its position in the whole, or is not cut.
// RUN: ir-opt %s --fit-memory=budget=4k --split-input-file --verify-diagnostics | FileCheck %s

!square = memref<64x64xf32>
#each = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @shifted
// CHECK: scf.for %[[SLICE:.*]] =
// CHECK:   %[[START:.*]] = arith.muli %[[SLICE]]
// CHECK:   %[[I:.*]] = linalg.index 0
// CHECK:   %[[ROW:.*]] = arith.addi %[[I]], %[[START]]
// CHECK:   memref.load %table[%[[ROW]]]
func.func @shifted(%table: memref<64xf32>, %x: memref<64xf32>) -> memref<64xf32> {
  %t = memref.alloc() : !square
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%t : !square) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %0 = memref.load %table[%i] : memref<64xf32>
    linalg.yield %0 : f32
  }
  %y = memref.alloc() : memref<64xf32>
  memref.copy %x, %y : memref<64xf32> to memref<64xf32>
  linalg.matvec ins(%t, %x : !square, memref<64xf32>) outs(%y : memref<64xf32>)
  linalg.matvec ins(%t, %table : !square, memref<64xf32>) outs(%y : memref<64xf32>)
  memref.dealloc %t : !square
  return %y : memref<64xf32>
}

// -----

!square = memref<64x64xf32>
#each = affine_map<(i, j) -> (i, j)>

// A sum of two counters would be no valid subscript.
func.func @affine(%table: !square, %x: memref<64xf32>) -> memref<64xf32> {
  // expected-note @+1 {{%t holds 16.00 KiB}}
  %t = memref.alloc() : !square
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%t : !square) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %0 = affine.load %table[%j, %i] : !square
    linalg.yield %0 : f32
  }
  // expected-note @+1 {{%y holds}}
  %y = memref.alloc() : memref<64xf32>
  // expected-error @+1 {{does not fit}}
  memref.copy %x, %y : memref<64xf32> to memref<64xf32>
  linalg.matvec ins(%t, %x : !square, memref<64xf32>) outs(%y : memref<64xf32>)
  linalg.matvec ins(%t, %x : !square, memref<64xf32>) outs(%y : memref<64xf32>)
  memref.dealloc %t : !square
  return %y : memref<64xf32>
}

// -----

!square = memref<64x64xf32>

// Each number comes from its position, and each slice would have the same.
func.func @random(%low: f64, %high: f64, %seed: i32, %x: memref<64xf32>) -> memref<64xf32> {
  // expected-note @+1 {{%t holds 16.00 KiB}}
  %t = memref.alloc() : !square
  linalg.fill_rng_2d ins(%low, %high, %seed : f64, f64, i32) outs(%t : !square)
  // expected-note @+1 {{%y holds}}
  %y = memref.alloc() : memref<64xf32>
  // expected-error @+1 {{does not fit}}
  memref.copy %x, %y : memref<64xf32> to memref<64xf32>
  linalg.matvec ins(%t, %x : !square, memref<64xf32>) outs(%y : memref<64xf32>)
  memref.dealloc %t : !square
  return %y : memref<64xf32>
}
