// RUN: ir-opt %s --forward-copies | FileCheck %s

// The target may be the very buffer that the producer reads.
//
// CHECK-LABEL: @f
// CHECK:       linalg.generic {{.*}} outs(%t

#id = affine_map<(d0) -> (d0)>
#reversed = affine_map<(d0) -> (3 - d0)>
!b = memref<4xi32>
func.func @f(%x: !b, %c: i1) {
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  linalg.add ins(%x, %x : !b, !b) outs(%a : !b)
  %t = memref.alloc() : !b
  linalg.generic {indexing_maps = [#reversed, #id], iterator_types = ["parallel"]} ins(%a : !b) outs(%t : !b) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  }
  %next = arith.select %c, %a, %b : !b
  memref.copy %t, %next : !b to !b
  memref.dealloc %t : !b
  call @show(%next) : (!b) -> ()
  memref.dealloc %a : !b
  memref.dealloc %b : !b
  return
}
func.func private @show(memref<4xi32>)
