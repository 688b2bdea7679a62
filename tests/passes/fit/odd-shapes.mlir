// RUN: ir-opt %s --fit-memory --split-input-file | FileCheck %s

!square = memref<64x64xf32>
!wide = memref<64x256xf32>
!row = memref<64xf32>
#each = affine_map<(i, j) -> (i, j)>

func.func private @log()

// One output overwrites %t, but the other reads what was there, so the op starts no new buffer.
// CHECK-LABEL: @one_buffer_for_two_outputs
// CHECK: linalg.matmul {{.*}} outs(%[[T:[a-z_0-9]+]] :
// CHECK: linalg.generic {{.*}} outs(%[[T]], %[[T]] :
// CHECK: scf.for
func.func @one_buffer_for_two_outputs(%x: !square, %w: !wide) -> !row {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%t : !square)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%y : !row) dimensions = [1]
  func.call @log() : () -> ()
  linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x : !square) outs(%t, %t : !square, !square) {
  ^bb0(%a: f32, %unread: f32, %old: f32):
    %0 = arith.addf %a, %old : f32
    linalg.yield %a, %0 : f32, f32
  }
  %u = memref.alloc() : !wide
  linalg.fill ins(%zero : f32) outs(%u : !wide)
  linalg.matmul ins(%t, %w : !square, !wide) outs(%u : !wide)
  memref.dealloc %t : !square
  linalg.reduce { arith.addf } ins(%u : !wide) outs(%y : !row) dimensions = [1]
  memref.dealloc %u : !wide
  return %y : !row
}

// -----

!tall = memref<64x0xf32, strided<[8, 1]>>
!flat = memref<0x256xf32, strided<[256, 1]>>
!wide = memref<64x256xf32>
!row = memref<64xf32>

// MLIR takes any offset in a dimension of size 0 to be out of bounds, so no slice of %x could be written.
// CHECK-LABEL: @empty_sum
// CHECK-NOT: memref.subview %x
// CHECK: linalg.matmul ins(%x, %w :
func.func @empty_sum(%x: !tall, %w: !flat) -> !row {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !wide
  linalg.fill ins(%zero : f32) outs(%t : !wide)
  linalg.matmul ins(%x, %w : !tall, !flat) outs(%t : !wide)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%y : !row) dimensions = [1]
  memref.dealloc %t : !wide
  return %y : !row
}

// -----

// CHECK-LABEL: "other.function"
"other.function"() ({
^bb0:
}) : () -> ()
