// Each slice of the convolution needs two more rows of the padded image, and so of the product before it.
// RUN: ir-opt %s --fit-memory="budget=8KiB max-extra-work=25" | FileCheck %s
// RUN: not ir-opt %s --fit-memory="budget=8KiB max-extra-work=0" 2>&1 | FileCheck %s --check-prefix=NO-WORK

!image = memref<64x64xf32>
!padded = memref<66x66xf32>
!inner = memref<64x64xf32, strided<[66, 1], offset: 67>>

// The first and the last slice have a border, and so stand outside the loop.
// CHECK:      memref.subview %x[0, 0] [14, 8]
// CHECK-NEXT: memref.subview %padded[1, 1] [14, 64]
// CHECK:      scf.for
// CHECK:        memref.subview %x[%{{.*}}, 0] [15, 8]
// CHECK-NEXT:   memref.subview %padded[0, 1] [15, 64]
// CHECK:        linalg.conv_2d ins(%padded, %kernel : memref<15x66xf32>, {{.*}} : memref<13x64xf32>)
// CHECK:      memref.subview %x[51, 0] [13, 8]

// NO-WORK: error: @blur does not fit in 8.00 KiB
// NO-WORK: note: %padded holds 17.02 KiB
func.func @blur(%x: memref<64x8xf32>, %w: memref<8x64xf32>, %kernel: memref<3x3xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = memref.alloc() : !padded
  linalg.fill ins(%zero : f32) outs(%padded : !padded)
  %inner = memref.subview %padded[1, 1] [64, 64] [1, 1] : !padded to !inner
  linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x64xf32>) outs(%inner : !inner)
  %blurred = memref.alloc() : !image
  linalg.fill ins(%zero : f32) outs(%blurred : !image)
  linalg.conv_2d ins(%padded, %kernel : !padded, memref<3x3xf32>) outs(%blurred : !image)
  memref.dealloc %padded : !padded
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%blurred : !image) outs(%sums : memref<64xf32>) dimensions = [1]
  memref.dealloc %blurred : !image
  return %sums : memref<64xf32>
}
