// A budget counts the stack, and dynamic sizes as they are given.
// RUN: ir-opt %s --fit-memory="budget=100KiB max-extra-work=100" --arg-shapes=@wide=_,8x1000,_,998,1000 | FileCheck %s

!product = memref<66x?xf32>
!blurred = memref<64x?xf32>

// At the estimated width it would fit as it is. At this one it needs halos.
// CHECK-LABEL: @wide
// CHECK: scf.for
// CHECK:   linalg.matmul
// CHECK:   linalg.conv_2d
func.func @wide(%x: memref<66x8xf32>, %w: memref<8x?xf32>, %kernel: memref<3x3xf32>, %n: index, %m: index)
    -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %product = memref.alloc(%m) : !product
  linalg.fill ins(%zero : f32) outs(%product : !product)
  linalg.matmul ins(%x, %w : memref<66x8xf32>, memref<8x?xf32>) outs(%product : !product)
  %blurred = memref.alloc(%n) : !blurred
  linalg.fill ins(%zero : f32) outs(%blurred : !blurred)
  linalg.conv_2d ins(%product, %kernel : !product, memref<3x3xf32>) outs(%blurred : !blurred)
  memref.dealloc %product : !product
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%blurred : !blurred) outs(%sums : memref<64xf32>) dimensions = [1]
  memref.dealloc %blurred : !blurred
  return %sums : memref<64xf32>
}

!square = memref<128x128xf32>

// CHECK-LABEL: @stack
// CHECK: memref.alloc() : memref<64x128xf32>
func.func @stack(%x: !square) -> memref<128xf32> {
  %zero = arith.constant 0.0 : f32
  %w = memref.alloca() : !square
  linalg.fill ins(%zero : f32) outs(%w : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%w : !square)
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %w : !square, !square) outs(%t : !square)
  %sums = memref.alloc() : memref<128xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<128xf32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : memref<128xf32>) dimensions = [1]
  memref.dealloc %t : !square
  return %sums : memref<128xf32>
}
