// An op with a region counts as a function at the top level, though it may use values from around it.
// The first split is taken back with the second, and then made again.
// RUN: ir-opt %s --fit-memory | FileCheck %s
// RUN: ir-opt %s --fit-memory=budget=9k | FileCheck %s

!in = memref<4x8xf32>
!weights = memref<8x1024xf32>
!both = memref<4x1024xf32>
!low = memref<4x512xf32, strided<[1024, 1]>>
!high = memref<4x512xf32, strided<[1024, 1], offset: 512>>
!out = memref<4x4xf32>
#left = affine_map<(i, j, k) -> (i, k)>
#right = affine_map<(i, j, k) -> (j, k)>
#out = affine_map<(i, j, k) -> (i, j)>

memref.global constant @x : !in = dense<1.0>
memref.global constant @w : !weights = dense<2.0>
%x = memref.get_global @x : !in
%w = memref.get_global @w : !weights
%zero = arith.constant 0.0 : f32
%y = memref.alloc() : !out

// CHECK: scf.execute_region
// CHECK:   scf.for
// CHECK-COUNT-2: linalg.matmul ins(%x,
// CHECK:     linalg.contract {{.*}} outs(%y :
scf.execute_region {
  %both = memref.alloc() : !both
  linalg.fill ins(%zero : f32) outs(%both : !both)
  linalg.matmul ins(%x, %w : !in, !weights) outs(%both : !both)
  %low = memref.subview %both[0, 0] [4, 512] [1, 1] : !both to !low
  %high = memref.subview %both[0, 512] [4, 512] [1, 1] : !both to !high
  linalg.contract indexing_maps = [#left, #right, #out] ins(%low, %high : !low, !high) outs(%y : !out)
  memref.dealloc %both : !both
  scf.yield
}

// CHECK: scf.execute_region
// CHECK-NOT: scf.for
// CHECK:   linalg.add ins(%x, %x :
// CHECK:   linalg.contract {{.*}} outs(%y :
scf.execute_region {
  %both = memref.alloc() : !in
  linalg.add ins(%x, %x : !in, !in) outs(%both : !in)
  %low = memref.subview %both[0, 0] [4, 4] [1, 1] : !in to memref<4x4xf32, strided<[8, 1]>>
  %high = memref.subview %both[0, 4] [4, 4] [1, 1] : !in to memref<4x4xf32, strided<[8, 1], offset: 4>>
  linalg.contract indexing_maps = [#left, #right, #out]
      ins(%low, %high : memref<4x4xf32, strided<[8, 1]>>, memref<4x4xf32, strided<[8, 1], offset: 4>>) outs(%y : !out)
  memref.dealloc %both : !in
  %t = memref.alloc() : memref<1024xf32>
  "test.touch"(%t) : (memref<1024xf32>) -> ()
  memref.dealloc %t : memref<1024xf32>
  scf.yield
}
memref.dealloc %y : !out
