// RUN: ir-opt %s --fold-producers | FileCheck %s

// What a producer stores need not be its first input.
//
// CHECK-LABEL: @second_input
// CHECK-NOT:   linalg.add ins(%x
// CHECK-LABEL: @zeros_like
// CHECK-NOT:   linalg.add ins(%x, %x
// CHECK:       return

#id = affine_map<(d0) -> (d0)>
!b = memref<4xi32>
func.func @second_input(%x: !b, %y: !b, %out: !b) {
  %t = memref.alloc() : !b
  linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]} ins(%x, %y : !b, !b) outs(%t : !b) {
  ^bb0(%a: i32, %b: i32, %o: i32):
    linalg.yield %b : i32
  }
  %r = memref.alloc() : !b
  linalg.add ins(%t, %t : !b, !b) outs(%r : !b)
  memref.dealloc %t : !b
  func.call @show(%r) : (!b) -> ()
  memref.dealloc %r : !b
  return
}
func.func @zeros_like(%x: !b) -> !b {
  %zero = arith.constant 0 : i32
  %t = memref.alloc() : !b
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : !b) outs(%t : !b) {
  ^bb0(%a: i32, %o: i32):
    linalg.yield %zero : i32
  }
  %r = memref.alloc() : !b
  linalg.add ins(%t, %x : !b, !b) outs(%r : !b)
  memref.dealloc %t : !b
  return %r : !b
}
func.func private @show(memref<4xi32>)
