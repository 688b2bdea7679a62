// Views that stand apart from the ops that are sliced, or are spelled in a rare way.
// RUN: ir-opt %s --fit-memory | FileCheck %s

!square = memref<64x64xf32>
!row = memref<64xf32>
!wide = memref<64x?xf32>
!tall = memref<128x64xf32, strided<[64, 1]>>
!top = memref<64x64xf32, strided<[64, 1]>>
#each = affine_map<(i, j) -> (i, j)>

memref.global "private" constant @weights : !square = dense<1.0>

// A view that nothing uses would bring the allocation back, with no free.
// CHECK-LABEL: @view_in_later_block
// CHECK: %t = memref.alloc() : !square
// CHECK: memref.dealloc %t : !square
func.func @view_in_later_block() -> !row {
  %zero = arith.constant 0.0 : f32
  %w = memref.get_global @weights : !square
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%w, %w : !square, !square) outs(%t : !square)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%y : !row) dimensions = [1]
  memref.dealloc %t : !square
  cf.br ^next
^next:
  %flat = memref.collapse_shape %t [[0, 1]] : !square into memref<4096xf32>
  return %y : !row
}

// CHECK-LABEL: @metadata_after_free
// CHECK: %t = memref.alloc() : !square
// CHECK: memref.dealloc %t : !square
func.func @metadata_after_free(%x: !square) -> !row {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%t : !square)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%y : !row) dimensions = [1]
  memref.dealloc %t : !square
  %0:6 = memref.extract_strided_metadata %t : !square -> memref<f32>, index, index, index, index, index
  return %y : !row
}

// A body that makes a view of its own is left as it is, and the ops after it are sliced.
// CHECK-LABEL: @view_in_body
// CHECK: memref.dim %part
// CHECK: scf.for
func.func @view_in_body(%x: !square, %dimension: index) -> !row {
  %zero = arith.constant 0.0 : f32
  %u = memref.alloc() : !row
  %lengths = memref.alloc() : !row
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%lengths : !row) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %part = memref.subview %u[0] [%i] [1] : !row to memref<?xf32, strided<[1]>>
    %0 = memref.dim %part, %dimension : memref<?xf32, strided<[1]>>
    %1 = arith.index_cast %0 : index to i32
    %2 = arith.sitofp %1 : i32 to f32
    linalg.yield %2 : f32
  }
  memref.dealloc %u : !row
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%t : !square)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%lengths : !row) dimensions = [1]
  memref.dealloc %t : !square
  return %lengths : !row
}

// The op gives a size that its type leaves open.
// CHECK-LABEL: @static_size_of_dynamic_dimension
// CHECK: memref.expand_shape {{.*}} output_shape [1, %n, 8]
func.func @static_size_of_dynamic_dimension(%x: !square, %w: !wide, %n: index, %m: index) -> !row {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc(%m) : !wide
  linalg.fill ins(%zero : f32) outs(%t : !wide)
  linalg.matmul ins(%x, %w : !square, !wide) outs(%t : !wide)
  %split = memref.expand_shape %t [[0], [1, 2]] output_shape [64, %n, 8] : !wide into memref<64x?x?xf32>
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%split : memref<64x?x?xf32>) outs(%y : !row) dimensions = [1, 2]
  memref.dealloc %t : !wide
  return %y : !row
}

// The slices in the old loop are taken from %x itself. That leaves %tall unused, in a block that is sliced too.
// CHECK-LABEL: @view_outside_loop
// CHECK-NOT: %tall
// CHECK: scf.for %i
// CHECK:   memref.subview %x[%slice
func.func @view_outside_loop(%x: memref<256x64xf32>, %w: !square, %n: index) -> !row {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tall = memref.subview %x[0, 0] [128, 64] [1, 1] : memref<256x64xf32> to !tall
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%w, %w : !square, !square) outs(%t : !square)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%y : !row) dimensions = [1]
  memref.dealloc %t : !square
  scf.for %i = %c0 to %n step %c1 {
    %top = memref.subview %tall[0, 0] [64, 64] [1, 1] : !tall to !top
    %u = memref.alloc() : !square
    linalg.fill ins(%zero : f32) outs(%u : !square)
    linalg.matmul ins(%top, %w : !top, !square) outs(%u : !square)
    linalg.reduce { arith.addf } ins(%u : !square) outs(%y : !row) dimensions = [1]
    memref.dealloc %u : !square
  }
  return %y : !row
}
