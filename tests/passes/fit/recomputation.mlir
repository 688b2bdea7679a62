// %early is idle while the softmax needs all of %loss, so it is made again afterwards.
// RUN: ir-opt %s --fit-memory="budget=20KiB max-extra-work=100" --explain 2>&1 | FileCheck %s
// RUN: not ir-opt %s --fit-memory="budget=20KiB max-extra-work=0" 2>&1 | FileCheck %s --check-prefix=NO-WORK

!square = memref<64x64xf32>

// CHECK:      remark: %early is made again after the peak, which saves 16.00 KiB for 28.57% more arithmetic
// CHECK:      func.func @step
// CHECK:      linalg.matmul
// CHECK:      linalg.softmax
// CHECK:      linalg.matmul ins(%x, %w : {{.*}} outs(%[[AGAIN:.*]] :
// CHECK-NEXT: linalg.matvec ins(%[[AGAIN]], %forward :

// NO-WORK: error: @step does not fit in 20.00 KiB: the lowest peak reached is 32.25 KiB
// NO-WORK: note: %early holds 16.00 KiB: it is needed later
// NO-WORK: note: %loss holds 16.00 KiB: 'linalg.softmax' needs all of it
func.func @step(%x: memref<64x2xf32>, %w: memref<2x64xf32>, %v: memref<64xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %early = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%early : !square)
  linalg.matmul ins(%x, %w : memref<64x2xf32>, memref<2x64xf32>) outs(%early : !square)
  %forward = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%forward : memref<64xf32>)
  linalg.matvec ins(%early, %v : !square, memref<64xf32>) outs(%forward : memref<64xf32>)
  %loss = memref.alloc() : !square
  linalg.broadcast ins(%forward : memref<64xf32>) outs(%loss : !square) dimensions = [0]
  linalg.softmax dimension(1) ins(%loss : !square) outs(%loss : !square)
  linalg.matvec ins(%loss, %v : !square, memref<64xf32>) outs(%forward : memref<64xf32>)
  memref.dealloc %loss : !square
  %backward = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%backward : memref<64xf32>)
  linalg.matvec ins(%early, %forward : !square, memref<64xf32>) outs(%backward : memref<64xf32>)
  memref.dealloc %early : !square
  memref.dealloc %forward : memref<64xf32>
  return %backward : memref<64xf32>
}
