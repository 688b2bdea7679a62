// Each function has a buffer that is read in parts. It is split only if that lowers the peak.
// RUN: ir-opt %s --fit-memory --explain -o %t 2>&1 | FileCheck %s --check-prefix=REMARKS
// RUN: FileCheck %s < %t
// A budget that slices alone can meet takes no split.
// RUN: ir-opt %s --fit-memory=budget=21k --explain -o %t 2>&1 | FileCheck %s --check-prefix=BUDGET

// REMARKS-NOT: is read only in
// REMARKS-DAG: %needed is read only in 2 parts
// REMARKS-DAG: %feeder is read only in 2 parts
// REMARKS-NOT: is read only in

// BUDGET-NOT: is read only in
// BUDGET: slices of
// BUDGET-NOT: is read only in

!in = memref<4x8xf32>
!weights = memref<8x512xf32>
!both = memref<4x512xf32>
!low = memref<4x256xf32, strided<[512, 1]>>
!high = memref<4x256xf32, strided<[512, 1], offset: 256>>
!row = memref<4xf32>
!out = memref<4x4xf32>
#left = affine_map<(i, j, k) -> (i, k)>
#right = affine_map<(i, j, k) -> (j, k)>
#out = affine_map<(i, j, k) -> (i, j)>
#each = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>

func.func private @use(!out)

// The peak is elsewhere, and the padding of a second part would add to it.
// CHECK-LABEL: @across_the_peak
// CHECK: memref.alloc() {alignment = 64 : i64} : !both
// CHECK-NOT: alignment
func.func @across_the_peak(%x: !both, %y: !out) {
  %both = memref.alloc() {alignment = 64} : !both
  memref.copy %x, %both : !both to !both
  %t = memref.alloc() : !out
  "test.touch"(%t, %x) : (!out, !both) -> ()
  memref.dealloc %t : !out
  %low = memref.subview %both[0, 0] [4, 256] [1, 1] : !both to !low
  %high = memref.subview %both[0, 256] [4, 256] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  memref.dealloc %both : !both
  return
}

// What the callee holds is only estimated, so no padding is added around it, whatever the plan would gain.
// CHECK-LABEL: @across_a_call
// CHECK: memref.alloc() {alignment = 64 : i64} : !both
// CHECK-NOT: alignment
func.func @across_a_call(%x: !in, %w: !weights, %y: !out) {
  %zero = arith.constant 0.0 : f32
  %both = memref.alloc() {alignment = 64} : !both
  linalg.fill ins(%zero : f32) outs(%both : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%both : !both)
  func.call @use(%y) : (!out) -> ()
  %low = memref.subview %both[0, 0] [4, 256] [1, 1] : !both to !low
  %high = memref.subview %both[0, 256] [4, 256] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  %t = memref.alloc() : !both
  "test.touch"(%t) : (!both) -> ()
  memref.dealloc %t : !both
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %low : !low, !low) outs(%y : !out)
  memref.dealloc %both : !both
  return
}

// Slices of rows take the first buffer below the size of %t, but not the second.
// CHECK-LABEL: @one_of_two
// CHECK: scf.for
// CHECK:   linalg.matmul {{.*}} outs({{.*}} : memref<2x512xf32>)
// CHECK: scf.for
// CHECK-COUNT-2: linalg.matmul {{.*}} outs({{.*}} : memref<4x128xf32>)
func.func @one_of_two(%x: !in, %w: !weights) -> (!row, !out) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : !row
  %y = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%sums : !row)
  linalg.fill ins(%zero : f32) outs(%y : !out)
  %needless = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%needless : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%needless : !both)
  %gate = memref.subview %needless[0, 0] [4, 256] [1, 1] : !both to !low
  %up = memref.subview %needless[0, 256] [4, 256] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#each, #each, #row] ins(%gate, %up : !low, !high) outs(%sums : !row)
  memref.dealloc %needless : !both
  %t = memref.alloc() : memref<1024xf32>
  "test.touch"(%t) : (memref<1024xf32>) -> ()
  memref.dealloc %t : memref<1024xf32>
  %needed = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%needed : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%needed : !both)
  %low = memref.subview %needed[0, 0] [4, 256] [1, 1] : !both to !low
  %high = memref.subview %needed[0, 256] [4, 256] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  memref.dealloc %needed : !both
  return %sums, %y : !row, !out
}

// The peak comes after the buffer's end. But only its parts let the loop that avoids the peak reach back to it.
// CHECK-LABEL: @before_the_peak
// CHECK: scf.for
// CHECK-COUNT-2: linalg.matmul
func.func @before_the_peak(%x: !in, %w: memref<8x256xf32>, %v: memref<32x4x4xf32>) -> memref<32x128xf32> {
  %zero = arith.constant 0.0 : f32
  %feeder = memref.alloc() : memref<4x256xf32>
  linalg.fill ins(%zero : f32) outs(%feeder : memref<4x256xf32>)
  linalg.matmul ins(%x, %w : !in, memref<8x256xf32>) outs(%feeder : memref<4x256xf32>)
  %low = memref.subview %feeder[0, 0] [4, 128] [1, 1] : memref<4x256xf32> to memref<4x128xf32, strided<[256, 1]>>
  %high = memref.subview %feeder[0, 128] [4, 128] [1, 1]
      : memref<4x256xf32> to memref<4x128xf32, strided<[256, 1], offset: 128>>
  %pairs = memref.alloc() : memref<4x4x128xf32>
  linalg.generic {indexing_maps = [#left, #right, affine_map<(i, j, k) -> (i, j, k)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%low, %high : memref<4x128xf32, strided<[256, 1]>>, memref<4x128xf32, strided<[256, 1], offset: 128>>)
      outs(%pairs : memref<4x4x128xf32>) {
  ^bb0(%a: f32, %b: f32, %unread: f32):
    %0 = math.powf %a, %b : f32
    linalg.yield %0 : f32
  }
  memref.dealloc %feeder : memref<4x256xf32>
  %y = memref.alloc() : memref<32x128xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<32x128xf32>)
  linalg.contract indexing_maps = [affine_map<(n, k, i, j) -> (n, i, j)>, affine_map<(n, k, i, j) -> (i, j, k)>,
                                   affine_map<(n, k, i, j) -> (n, k)>]
      ins(%v, %pairs : memref<32x4x4xf32>, memref<4x4x128xf32>) outs(%y : memref<32x128xf32>)
  memref.dealloc %pairs : memref<4x4x128xf32>
  return %y : memref<32x128xf32>
}

// No loop helps, but the buffer can be made again after the peak, whole as well as in parts.
// CHECK-LABEL: @made_again
// CHECK-COUNT-2: linalg.matmul {{.*}} outs({{.*}} : !both)
func.func @made_again(%x: memref<4x1xf32>, %w: memref<1x512xf32>, %big: memref<64x64xf32>) -> !out {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !out
  linalg.fill ins(%zero : f32) outs(%y : !out)
  %idle = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%idle : !both)
  linalg.matmul ins(%x, %w : memref<4x1xf32>, memref<1x512xf32>) outs(%idle : !both)
  %low = memref.subview %idle[0, 0] [4, 256] [1, 1] : !both to !low
  %high = memref.subview %idle[0, 256] [4, 256] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  %c0 = arith.constant 0 : index
  %first = memref.load %y[%c0, %c0] : !out
  %t = memref.alloc() : memref<64x64xf32>
  linalg.fill ins(%first : f32) outs(%t : memref<64x64xf32>)
  linalg.matmul ins(%big, %big : memref<64x64xf32>, memref<64x64xf32>) outs(%t : memref<64x64xf32>)
  %corner = memref.load %t[%c0, %c0] : memref<64x64xf32>
  memref.dealloc %t : memref<64x64xf32>
  memref.store %corner, %y[%c0, %c0] : !out
  linalg.contract indexing_maps = [#left, #right, #out] ins(%high, %low : !high, !low) outs(%y : !out)
  memref.dealloc %idle : !both
  return %y : !out
}
