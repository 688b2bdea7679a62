// An assertion in one body is made, for every element, before any later body that it may guard.
// RUN: ir-opt %s --fit-memory | FileCheck %s

!square = memref<64x64xi32>
!row = memref<64xi32>
#each = affine_map<(i, j) -> (i, j)>
#across = affine_map<(i, j) -> (j, i)>
#rows = affine_map<(i, j) -> (i)>

// The first slice would divide by what only the last one checks.
// CHECK-LABEL: @division
// CHECK-NOT: scf.for
// CHECK: cf.assert
func.func @division(%x: !square) -> !row {
  %zero = arith.constant 0 : i32
  %t = memref.alloc() : !square
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x : !square) outs(%t : !square) {
  ^bb0(%a: i32, %old: i32):
    %ok = arith.cmpi ne, %a, %zero : i32
    cf.assert %ok, "a divisor is 0"
    linalg.yield %a : i32
  }
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : i32) outs(%y : !row)
  linalg.generic {indexing_maps = [#each, #across, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%t, %x : !square, !square) outs(%y : !row) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %0 = arith.divsi %a, %b : i32
    %1 = arith.addi %0, %sum : i32
    linalg.yield %1 : i32
  }
  memref.dealloc %t : !square
  return %y : !row
}

// The assertion shares no buffer that is written with the loop, and still does not move below it.
// CHECK-LABEL: @named_division
// CHECK: cf.assert
// CHECK: scf.for
// CHECK:   linalg.div
func.func @named_division(%x: !square, %divisors: !square, %v: !row) -> (!row, !row) {
  %zero = arith.constant 0 : i32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : i32) outs(%t : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%t : !square)
  %last = memref.alloc() : !row
  linalg.generic {indexing_maps = [#each, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%divisors : !square) outs(%last : !row) {
  ^bb0(%a: i32, %old: i32):
    %ok = arith.cmpi ne, %a, %zero : i32
    cf.assert %ok, "a divisor is 0"
    linalg.yield %a : i32
  }
  linalg.div ins(%t, %divisors : !square, !square) outs(%t : !square)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : i32) outs(%y : !row)
  linalg.matvec ins(%t, %v : !square, !row) outs(%y : !row)
  memref.dealloc %t : !square
  return %y, %last : !row, !row
}

// Floats cannot trap, so the assertion may go slice by slice with them.
// CHECK-LABEL: @floats
// CHECK: scf.for
// CHECK:   cf.assert
func.func @floats(%x: memref<64x64xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<64x64xf32>
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<64x64xf32>) outs(%t : memref<64x64xf32>) {
  ^bb0(%a: f32, %old: f32):
    %ok = arith.cmpf one, %a, %zero : f32
    cf.assert %ok, "a term is 0"
    linalg.yield %a : f32
  }
  %y = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%t : memref<64x64xf32>) outs(%y : memref<64xf32>) dimensions = [1]
  memref.dealloc %t : memref<64x64xf32>
  return %y : memref<64xf32>
}
