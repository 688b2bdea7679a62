// RUN: ir-opt %s --fit-memory=budget=4.5KiB | FileCheck %s

!square = memref<64x64xf32>
!sums = memref<64xf32>

// CHECK-LABEL: @rows
// CHECK:      %[[T:.*]] = memref.alloc() : memref<16x64xf32>
// CHECK-NEXT: scf.for %[[SLICE:.*]] = %c0 to %c4 step %c1 {
// CHECK-NEXT:   linalg.fill {{.*}} outs(%[[T]] :
// CHECK-NEXT:   %[[ROW:.*]] = arith.muli %[[SLICE]], %c16
// CHECK-NEXT:   %[[X:.*]] = memref.subview %x[%[[ROW]], 0] [16, 8]
// CHECK-NEXT:   linalg.matmul ins(%[[X]], %w : {{.*}} outs(%[[T]] :
// CHECK-NEXT:   %[[SUMS:.*]] = memref.subview %sums[%[[ROW]]] [16]
// CHECK-NEXT:   linalg.fill {{.*}} outs(%[[SUMS]] :
// CHECK-NEXT:   linalg.reduce {{.*}} ins(%[[T]] : {{.*}} outs(%[[SUMS]] :
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %[[T]]
func.func @rows(%x: memref<64x8xf32>, %w: memref<8x64xf32>) -> !sums {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x64xf32>) outs(%t : !square)
  %sums = memref.alloc() : !sums
  linalg.fill ins(%zero : f32) outs(%sums : !sums)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : !sums) dimensions = [1]
  memref.dealloc %t : !square
  return %sums : !sums
}

// All rows go into one sum, in their old order.
// CHECK-LABEL: @outermost_reduction
// CHECK: linalg.fill {{.*}} outs(%sum :
// CHECK: scf.for
// CHECK:   linalg.reduce {{.*}} : memref<16x64xf32>) outs(%sum :
func.func @outermost_reduction(%x: memref<64x8xf32>, %w: memref<8x64xf32>) -> memref<f32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x64xf32>) outs(%t : !square)
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sum : memref<f32>) dimensions = [0, 1]
  memref.dealloc %t : !square
  return %sum : memref<f32>
}

!odd = memref<67x64xf32>

// CHECK-LABEL: @remainder
// CHECK: scf.for %{{.*}} = %c0 to %c3
// CHECK:   memref.subview %x[%{{.*}}, 0] [17, 8]
// CHECK:   linalg.reduce
// CHECK: memref.subview %x[51, 0] [16, 8]
// CHECK: linalg.reduce
func.func @remainder(%x: memref<67x8xf32>, %w: memref<8x64xf32>) -> memref<f32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !odd
  linalg.fill ins(%zero : f32) outs(%t : !odd)
  linalg.matmul ins(%x, %w : memref<67x8xf32>, memref<8x64xf32>) outs(%t : !odd)
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  linalg.reduce { arith.addf } ins(%t : !odd) outs(%sum : memref<f32>) dimensions = [0, 1]
  memref.dealloc %t : !odd
  return %sum : memref<f32>
}

!half = memref<32x64xf32>
!upper = memref<32x64xf32, strided<[64, 1]>>
!lower = memref<32x64xf32, strided<[64, 1], offset: 2048>>

// CHECK-LABEL: @concatenation
// CHECK:      scf.for %{{.*}} = %c0 to %c2
// CHECK-NOT:    linalg.log
// CHECK:        linalg.exp {{.*}} : memref<16x64xf32>)
// CHECK-NEXT:   linalg.reduce
// CHECK:      scf.for %{{.*}} = %c2 to %c4
// CHECK-NOT:    linalg.exp
// CHECK:        linalg.log {{.*}} : memref<16x64xf32>)
// CHECK-NEXT:   linalg.reduce
func.func @concatenation(%a: !half, %b: !half) -> memref<f32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  %upper = memref.subview %t[0, 0] [32, 64] [1, 1] : !square to !upper
  %lower = memref.subview %t[32, 0] [32, 64] [1, 1] : !square to !lower
  linalg.exp ins(%a : !half) outs(%upper : !upper)
  linalg.log ins(%b : !half) outs(%lower : !lower)
  %sum = memref.alloc() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%sum : memref<f32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sum : memref<f32>) dimensions = [0, 1]
  memref.dealloc %t : !square
  return %sum : memref<f32>
}

!heads = memref<64x64x64xf32>

// One head is still too large, and so is one row of all heads.
// CHECK-LABEL: @nested
// CHECK:     scf.for
// CHECK-NOT: }
// CHECK:       scf.for
// CHECK:         linalg.batch_matmul {{.*}} : memref<{{1x16|16x1}}x64xf32>)
func.func @nested(%q: memref<64x64x8xf32>, %k: memref<64x8x64xf32>) -> !sums {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !heads
  linalg.fill ins(%zero : f32) outs(%t : !heads)
  linalg.batch_matmul ins(%q, %k : memref<64x64x8xf32>, memref<64x8x64xf32>) outs(%t : !heads)
  %sums = memref.alloc() : !sums
  linalg.fill ins(%zero : f32) outs(%sums : !sums)
  linalg.reduce { arith.addf } ins(%t : !heads) outs(%sums : !sums) dimensions = [1, 2]
  memref.dealloc %t : !heads
  return %sums : !sums
}

// CHECK-LABEL: @inside_a_loop
// CHECK: scf.for %step
// CHECK:   scf.for
// CHECK:     linalg.matmul {{.*}} : memref<16x64xf32>)
func.func @inside_a_loop(%x: memref<64x8xf32>, %w: memref<8x64xf32>, %steps: index) -> !sums {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sums = memref.alloc() : !sums
  linalg.fill ins(%zero : f32) outs(%sums : !sums)
  scf.for %step = %c0 to %steps step %c1 {
    %t = memref.alloc() : !square
    linalg.fill ins(%zero : f32) outs(%t : !square)
    linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x64xf32>) outs(%t : !square)
    linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : !sums) dimensions = [1]
    memref.dealloc %t : !square
  }
  return %sums : !sums
}
