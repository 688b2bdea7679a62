// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

// A block that ends in an unreachable op yields nothing.
// CHECK-LABEL: @unreachable
// CHECK: memref.load %r
// CHECK-NEXT: memref.dealloc %a
func.func @unreachable(%k: i32) -> i32 {
  %a = memref.alloc() : memref<i32>
  %r = scf.execute_region -> memref<i32> {
    cf.switch %k : i32, [default: ^fine, 0: ^never, 1: ^nor]
  ^fine:
    scf.yield %a : memref<i32>
  ^never:
    llvm.unreachable
  ^nor:
    ub.unreachable
  }
  %x = memref.load %r[] : memref<i32>
  %y = arith.addi %x, %x : i32
  memref.dealloc %a : memref<i32>
  return %y : i32
}

// An unknown terminator may yield any of its operands.
// CHECK-LABEL: @unknown
// CHECK: memref.load %r
// CHECK-NEXT: memref.dealloc %a
func.func @unknown(%k: i32) -> i32 {
  %a = memref.alloc() : memref<i32>
  %r = scf.execute_region -> memref<i32> {
    "acme.leave"(%k, %a) : (i32, memref<i32>) -> ()
  }
  %x = memref.load %r[] : memref<i32>
  %y = arith.addi %x, %x : i32
  memref.dealloc %a : memref<i32>
  return %y : i32
}
