// An op between the members of a group does not move past a fence.
// RUN: ir-opt %s --fit-memory | FileCheck %s

!square = memref<64x64xf32>
!row = memref<64xf32>
!cell = memref<1xf32, strided<[1], offset: ?>>

memref.global "private" constant @weights : !square = dense<1.0>
func.func private @use(!row, !row)

// The other thread reads %both after the barrier.
// CHECK-LABEL: @barrier
// CHECK: linalg.fill {{.*}} outs(%mine
// CHECK: gpu.barrier
// CHECK: scf.for
func.func @barrier() {
  %zero = arith.constant 0.0 : f32
  %w = memref.get_global @weights : !square
  %both = memref.alloc() : !row
  scf.forall (%thread) in (2) {
    %t = memref.alloc() : !square
    linalg.fill ins(%zero : f32) outs(%t : !square)
    linalg.matmul ins(%w, %w : !square, !square) outs(%t : !square)
    %mine = memref.subview %both[%thread] [1] [1] : !row to !cell
    linalg.fill ins(%zero : f32) outs(%mine : !cell)
    gpu.barrier
    %sums = memref.alloc() : !row
    linalg.fill ins(%zero : f32) outs(%sums : !row)
    linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : !row) dimensions = [1]
    memref.dealloc %t : !square
    func.call @use(%sums, %both) : (!row, !row) -> ()
    memref.dealloc %sums : !row
  }
  memref.dealloc %both : !row
  return
}

// An undeclared op or a call may be a barrier too.
// CHECK-LABEL: @unknown_among_threads
// CHECK: linalg.fill {{.*}} outs(%mine
// CHECK: "team.wait"
// CHECK: scf.for
func.func @unknown_among_threads() {
  %zero = arith.constant 0.0 : f32
  %w = memref.get_global @weights : !square
  %both = memref.alloc() : !row
  scf.forall (%thread) in (2) {
    %t = memref.alloc() : !square
    linalg.fill ins(%zero : f32) outs(%t : !square)
    linalg.matmul ins(%w, %w : !square, !square) outs(%t : !square)
    %mine = memref.subview %both[%thread] [1] [1] : !row to !cell
    linalg.fill ins(%zero : f32) outs(%mine : !cell)
    "team.wait"() : () -> ()
    %sums = memref.alloc() : !row
    linalg.fill ins(%zero : f32) outs(%sums : !row)
    linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : !row) dimensions = [1]
    memref.dealloc %t : !square
    func.call @use(%sums, %both) : (!row, !row) -> ()
    memref.dealloc %sums : !row
  }
  memref.dealloc %both : !row
  return
}

// CHECK-LABEL: @device
// CHECK: gpu.dealloc
// CHECK: gpu.set_default_device
// CHECK: scf.for
func.func @device(%device: i32) -> !row {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %w = memref.get_global @weights : !square
  %on_device = gpu.alloc () : !row
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%w, %w : !square, !square) outs(%t : !square)
  memref.store %zero, %on_device[%c0] : !row
  gpu.dealloc %on_device : !row
  gpu.set_default_device %device
  %sums = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%sums : !row)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %t : !square
  return %sums : !row
}
