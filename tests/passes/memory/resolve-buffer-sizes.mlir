// RUN: ir-opt %s --resolve-buffer-sizes --explain --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sizes_of_a_local_buffer
// CHECK-NOT:   memref.dim
// CHECK:       %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-NOT:   memref.dim
// CHECK:       return %n, %[[FOUR]]
func.func @sizes_of_a_local_buffer(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : memref<?x4xf32>
  // expected-remark @below {{this size is known without %a}}
  %rows = memref.dim %a, %c0 : memref<?x4xf32>
  // expected-remark @below {{this size is known without %a}}
  %columns = memref.dim %a, %c1 : memref<?x4xf32>
  memref.dealloc %a : memref<?x4xf32>
  return %rows, %columns : index, index
}

// CHECK-LABEL: @not_of_an_unknown_dimension
// CHECK:       memref.dim %a, %d
func.func @not_of_an_unknown_dimension(%n: index, %d: index) -> index {
  %a = memref.alloc(%n) : memref<?x4xf32>
  %size = memref.dim %a, %d : memref<?x4xf32>
  memref.dealloc %a : memref<?x4xf32>
  return %size : index
}

// CHECK-LABEL: @not_of_one_of_two_buffers
// CHECK:       memref.dim %either, %c0
func.func @not_of_one_of_two_buffers(%n: index, %c: i1, %other: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) : memref<?xf32>
  %either = arith.select %c, %a, %other : memref<?xf32>
  %size = memref.dim %either, %c0 : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return %size : index
}
