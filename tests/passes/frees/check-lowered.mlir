// What mlir-opt's deallocation writes is right, at each stage of its lowering. With a free taken out, it leaks.
// REQUIRES: mlir-opt
// RUN: mlir-opt %s --ownership-based-buffer-deallocation -o %t
// RUN: ir-opt %t --check-buffer-lifetimes=leaks=error --explain --verify-diagnostics
// RUN: mlir-opt %s --buffer-deallocation-pipeline -o %t
// RUN: ir-opt %t --check-buffer-lifetimes=leaks=error --explain --verify-diagnostics
// RUN: mlir-opt %t --convert-scf-to-cf | ir-opt --check-buffer-lifetimes=leaks=error --explain --verify-diagnostics
// RUN: grep -v "memref.dealloc %base_buffer " %t | not ir-opt --check-buffer-lifetimes=leaks=error 2>&1 | FileCheck %s

// CHECK: error: %alloc{{.*}} is not freed on some path

!b = memref<8xf32>
func.func private @step(!b, !b) -> i1

func.func @f(%n: index, %m: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : !b
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%best = %m, %old = %first) -> (!b, !b) {
    %new = memref.alloc() : !b
    %is_better = func.call @step(%old, %new) : (!b, !b) -> i1
    %next = arith.select %is_better, %new, %best : !b
    scf.yield %next, %new : !b, !b
  }
  memref.copy %r#0, %m : !b to !b
  memref.copy %r#1, %m : !b to !b
  return
}
