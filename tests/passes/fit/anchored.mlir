// A pipeline that runs the pass on one function at a time still counts what each one calls.
// RUN: not ir-opt %s --pass-pipeline="builtin.module(func.func(fit-memory{budget=20k}))" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNMET
// RUN: ir-opt %s --pass-pipeline="builtin.module(func.func(fit-memory{budget=28k}))" | FileCheck %s

// UNMET: error: @outer does not fit in 20.00 KiB

!square = memref<64x64xf32>
!row = memref<64xf32>
!held = memref<5120xf32>

func.func private @use(!held)

// It fits by itself, but not beside %held.
// CHECK-LABEL: @inner
// CHECK: scf.for
func.func private @inner(%x: !square, %sums: !row) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square
  linalg.fill ins(%zero : f32) outs(%t : !square)
  linalg.matmul ins(%x, %x : !square, !square) outs(%t : !square)
  %y = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%y : !row) dimensions = [1]
  memref.dealloc %t : !square
  linalg.add ins(%y, %sums : !row, !row) outs(%sums : !row)
  memref.dealloc %y : !row
  return
}

// CHECK-LABEL: @outer
func.func @outer(%x: !square, %sums: !row) {
  %held = memref.alloc() : !held
  func.call @use(%held) : (!held) -> ()
  func.call @inner(%x, %sums) : (!square, !row) -> ()
  func.call @use(%held) : (!held) -> ()
  memref.dealloc %held : !held
  return
}
