// RUN: ir-opt %s --reorder-ops | FileCheck %s

// Two frees that wait for each other at the start of a run are each placed once.
//
// CHECK-LABEL: @f
// CHECK:       memref.load %d
// CHECK:       memref.dealloc %d

!b = memref<4xi32>
!big = memref<1024xi32>
func.func @f(%c: i1, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %d = memref.alloc() : !b
  %ab = arith.select %c, %a, %b : !b
  %any = arith.select %c, %d, %ab : !b
  linalg.fill ins(%v : i32) outs(%any : !b)
  func.call @show(%any) : (!b) -> ()
  memref.dealloc %a : !b
  memref.dealloc %b : !b
  %p = memref.alloc() : !big
  %q = memref.alloc() : !big
  linalg.fill ins(%v : i32) outs(%p : !big)
  linalg.fill ins(%v : i32) outs(%q : !big)
  %x = memref.load %p[%c0] : !big
  memref.store %x, %q[%c0] : !big
  %z = memref.load %q[%c0] : !big
  %y = memref.load %d[%c0] : !b
  memref.dealloc %d : !b
  memref.dealloc %p : !big
  memref.dealloc %q : !big
  %s = arith.addi %y, %z : i32
  return %s : i32
}
func.func private @show(memref<4xi32>)
