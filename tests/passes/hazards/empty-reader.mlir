// RUN: ir-opt %s --fold-producers | FileCheck %s

// MLIR tries each map on a loop's last turn, which for an empty loop is -1. So an empty op keeps its maps.
//
// CHECK-LABEL: @f
// CHECK:       linalg.generic {indexing_maps = [#id, #id]

#id = affine_map<(d0) -> (d0)>
!b = memref<8xf32>
!e = memref<0xf32, strided<[2]>>
func.func @f(%x: !b {llvm.noalias}, %out: memref<0xf32>) {
  %t = memref.alloc() : !b
  linalg.copy ins(%x : !b) outs(%t : !b)
  %v = memref.subview %t[0] [0] [2] : !b to !e
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !e) outs(%out : memref<0xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = arith.addf %a, %a : f32
    linalg.yield %r : f32
  }
  memref.dealloc %t : !b
  return
}

// Nor does an op get an operand that shows its loop to be empty.
//
// CHECK-LABEL: @empty_source
// CHECK:       linalg.generic {{.*}} ins(%t, %y :
#even = affine_map<(d0) -> (d0 * 2)>
!d = memref<?xf32>
func.func @empty_source(%x: memref<0xf32> {llvm.noalias}, %y: !b, %out: !d, %n: index) {
  %t = memref.alloc(%n) : !d
  linalg.copy ins(%x : memref<0xf32>) outs(%t : !d)
  linalg.generic {indexing_maps = [#id, #even, #id], iterator_types = ["parallel"]} ins(%t, %y : !d, !b) outs(%out : !d) {
  ^bb0(%a: f32, %b: f32, %_: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  }
  memref.dealloc %t : !d
  return
}
