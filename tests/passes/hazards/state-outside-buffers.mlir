// RUN: ir-opt %s --reorder-ops --forward-copies | FileCheck %s

// An op that touches no buffer may still depend on other state, and so stays where it is.
//
// CHECK-LABEL: @rank_after_init
// CHECK:       mpi.init
// CHECK:       mpi.comm_rank
// CHECK-LABEL: @load_after_store
// CHECK:       ml_program.global_store
// CHECK:       ml_program.global_load

!big = memref<1024xi32>
ml_program.global private mutable @count(0 : i32) : i32
func.func @rank_after_init(%v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %status = mpi.init : !mpi.retval
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %p = memref.alloc() : !big
  %q = memref.alloc() : !big
  linalg.fill ins(%rank : i32) outs(%p : !big)
  %x = memref.load %p[%c0] : !big
  linalg.fill ins(%x : i32) outs(%q : !big)
  %y = memref.load %q[%c0] : !big
  memref.dealloc %p : !big
  memref.dealloc %q : !big
  return %y : i32
}
func.func @load_after_store(%v: i32, %out: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %whole = memref.alloc() : memref<4xi32>
  %t = memref.alloc() : memref<2xi32>
  memref.store %v, %t[%c0] : memref<2xi32>
  ml_program.global_store @count = %v : i32
  %now = ml_program.global_load @count : i32
  %at = arith.index_cast %now : i32 to index
  %part = memref.subview %whole[%at] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
  memref.copy %t, %part : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>
  memref.dealloc %t : memref<2xi32>
  linalg.add ins(%whole, %out : memref<4xi32>, memref<4xi32>) outs(%out : memref<4xi32>)
  memref.dealloc %whole : memref<4xi32>
  return
}
