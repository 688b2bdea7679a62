// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

// CHECK-LABEL: @init_stored_in_the_reduction(
//       CHECK: %end =
//  CHECK-NEXT: memref.dealloc %a
func.func @init_stored_in_the_reduction(%n: index, %box: memref<memref<f32>>) {
  %other = memref.alloca() : memref<f32>
  %a = memref.alloc() : memref<f32>
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%a) -> memref<f32> {
    scf.reduce(%other : memref<f32>) {
    ^bb0(%x: memref<f32>, %y: memref<f32>):
      memref.store %x, %box[] : memref<memref<f32>>
      scf.reduce.return %y : memref<f32>
    }
  }
  %end = arith.constant true
  memref.dealloc %a : memref<f32>
  return
}

// What one step of a reduction returns is an argument of the next.
// CHECK-LABEL: @partial_result_stored(
//       CHECK: %end =
//  CHECK-NEXT: memref.dealloc %a
func.func @partial_result_stored(%n: index, %box: memref<memref<f32>>) {
  %other = memref.alloca() : memref<f32>
  %a = memref.alloc() : memref<f32>
  %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%other) -> memref<f32> {
    scf.reduce(%other : memref<f32>) {
    ^bb0(%x: memref<f32>, %y: memref<f32>):
      memref.store %y, %box[] : memref<memref<f32>>
      scf.reduce.return %a : memref<f32>
    }
  }
  %end = arith.constant true
  memref.dealloc %a : memref<f32>
  return
}

// CHECK-LABEL: @inits_and_values_reach_the_results(
//       CHECK: memref.load %r#0
//   CHECK-DAG: memref.dealloc %a
//   CHECK-DAG: memref.dealloc %b
//       CHECK: %end =
func.func @inits_and_values_reach_the_results(%n: index) {
  %first = memref.alloca() : memref<f32>
  %second = memref.alloca() : memref<f32>
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  %r:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%a, %second) -> (memref<f32>, memref<f32>) {
    scf.reduce(%first, %b : memref<f32>, memref<f32>) {
    ^bb0(%x: memref<f32>, %y: memref<f32>):
      scf.reduce.return %x : memref<f32>
    }, {
    ^bb0(%x: memref<f32>, %y: memref<f32>):
      scf.reduce.return %y : memref<f32>
    }
  }
  %v = memref.load %r#1[] : memref<f32>
  %u = memref.load %r#0[] : memref<f32>
  %end = arith.constant true
  memref.dealloc %a : memref<f32>
  memref.dealloc %b : memref<f32>
  return
}

// CHECK-LABEL: @yielded_by_an_atomic_update(
//       CHECK: %end =
//  CHECK-NEXT: memref.dealloc %a
func.func @yielded_by_an_atomic_update(%box: memref<memref<f32>>) {
  %a = memref.alloc() : memref<f32>
  omp.atomic.update %box : memref<memref<f32>> {
  ^bb0(%old: memref<f32>):
    omp.yield(%a : memref<f32>)
  }
  %end = arith.constant true
  memref.dealloc %a : memref<f32>
  return
}
