// Operands whose types do not tell all their strides.
// REQUIRES: mlir-opt
// RUN: ir-opt %s --fit-memory=max-extra-work=100 -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t -o /dev/null

!square = memref<64x64xf32>
!tiled = memref<64x8xf32, affine_map<(i, j) -> (i floordiv 4, j, i mod 4)>>
!shifted = memref<8x65xf32, affine_map<(i, j) -> (i * 65 + j + 3)>>
!weights = memref<8x64xf32, strided<[65, 1], offset: 4>>

// No subview is taken of a buffer that has a map, so the cut goes along the columns.
// CHECK-LABEL: @maps
// CHECK: scf.for
// CHECK:   memref.subview %w[0, %
// CHECK:   linalg.matmul ins(%x,
func.func @maps(%x: !tiled, %all: !shifted) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %w = memref.subview %all[0, 1] [8, 64] [1, 1] : !shifted to !weights
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %w : !tiled, !weights) outs(%t : !square)
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : memref<64xf32>) dimensions = [1]
  memref.dealloc %t : !square
  return %sums : memref<64xf32>
}

// CHECK-LABEL: @empty
// CHECK: linalg.matmul ins(%x, %w :
func.func @empty(%x: memref<64x0xf32>, %w: memref<0x64xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %w : memref<64x0xf32>, memref<0x64xf32>) outs(%t : !square)
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : memref<64xf32>) dimensions = [1]
  memref.dealloc %t : !square
  return %sums : memref<64xf32>
}

!rows = memref<64x4x?xf32>
!upper = memref<63x?xf32, strided<[?, 1]>>
!lower = memref<63x?xf32, strided<[?, 1], offset: ?>>

// What could be merged in the whole can be in some of its rows.
// CHECK-LABEL: @merged
// CHECK: scf.for
// CHECK:   memref.collapse_shape {{.*}}x4x?xf32, strided<[?, ?, 1], offset: ?>> into
func.func @merged(%x: memref<64x4x?x8xf32>, %n: index, %m: index) -> memref<63xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc(%n) : !rows
  linalg.fill ins(%zero : f32) outs(%t : !rows)
  linalg.reduce { arith.addf } ins(%x : memref<64x4x?x8xf32>) outs(%t : !rows) dimensions = [3]
  %flat = memref.collapse_shape %t [[0], [1, 2]] : !rows into memref<64x?xf32>
  %upper = memref.subview %flat[0, 0] [63, %m] [1, 1] : memref<64x?xf32> to !upper
  %lower = memref.subview %flat[1, 0] [63, %m] [1, 1] : memref<64x?xf32> to !lower
  %sums = memref.alloc() : memref<63xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<63xf32>)
  linalg.reduce { arith.addf } ins(%upper : !upper) outs(%sums : memref<63xf32>) dimensions = [1]
  linalg.reduce { arith.addf } ins(%lower : !lower) outs(%sums : memref<63xf32>) dimensions = [1]
  memref.dealloc %t : !rows
  return %sums : memref<63xf32>
}
