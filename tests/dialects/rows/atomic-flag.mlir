// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

// An atomic may be how another thread says that it is done with a shared buffer.
//      CHECK: memref.atomic_rmw
// CHECK-NEXT: memref.dealloc %a
memref.global "private" @done : memref<i32> = dense<0>
func.func @f(%a: memref<f32>, %x: i32) {
  %flag = memref.get_global @done : memref<i32>
  %old = memref.atomic_rmw addi %x, %flag[] : (i32, memref<i32>) -> i32
  %end = arith.constant true
  memref.dealloc %a : memref<f32>
  return
}
