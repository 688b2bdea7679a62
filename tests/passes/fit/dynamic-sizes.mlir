// The static dimension is cut. A budget can be checked only for given sizes.
// RUN: ir-opt %s --fit-memory=budget=4KiB 2>&1 | FileCheck %s --check-prefixes=CHECK,UNKNOWN
// RUN: ir-opt %s --fit-memory=budget=4KiB --arg-shapes=64x8,8x100 2>&1 | FileCheck %s --check-prefixes=CHECK,GIVEN

// UNKNOWN:   warning: @rows may not fit in 4.00 KiB
// GIVEN-NOT: warning
// CHECK:     %[[T:.*]] = memref.alloc(%n) : memref<{{[0-9]}}x?xf32>
// CHECK:     scf.for
// CHECK:       linalg.matmul {{.*}} outs(%[[T]] :
func.func @rows(%x: memref<64x8xf32>, %w: memref<8x?xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %n = memref.dim %w, %c1 : memref<8x?xf32>
  %t = memref.alloc(%n) : memref<64x?xf32>
  linalg.fill ins(%zero : f32) outs(%t : memref<64x?xf32>)
  linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x?xf32>) outs(%t : memref<64x?xf32>)
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%t : memref<64x?xf32>) outs(%sums : memref<64xf32>) dimensions = [1]
  memref.dealloc %t : memref<64x?xf32>
  return %sums : memref<64xf32>
}
