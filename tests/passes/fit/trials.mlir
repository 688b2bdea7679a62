// At the estimated width halves would do. So the first plan is taken back, and the user hears only of the last.
// RUN: ir-opt %s --fit-memory=budget=20k --arg-shapes=@wide=_,64x250,250 --explain -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARKS
// RUN: FileCheck %s < %t

// REMARKS-NOT: 2 slices
// REMARKS: run in 4 slices of 16
// REMARKS-NOT: run in

!square = memref<64x64xf32>
!wide = memref<64x?xf32>
!row = memref<64xf32>

func.func private @use(!row)

// CHECK-LABEL: @wide
// CHECK: cf.cond_br %wanted, ^work(%n : index), ^done
// CHECK: ^work(%width: index):
// CHECK:   memref.alloc(%width) : memref<16x?xf32>
// CHECK:   scf.for
// CHECK-NOT: scf.for
// CHECK:   cf.br ^done
func.func @wide(%x: !square, %w: !wide, %n: index, %wanted: i1) {
  %zero = arith.constant 0.0 : f32
  cf.cond_br %wanted, ^work(%n : index), ^done
^work(%width: index):
  %t = memref.alloc(%width) : !wide
  linalg.fill ins(%zero : f32) outs(%t : !wide)
  linalg.matmul ins(%x, %w : !square, !wide) outs(%t : !wide)
  %sums = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%sums : !row)
  linalg.reduce { arith.addf } ins(%t : !wide) outs(%sums : !row) dimensions = [1]
  memref.dealloc %t : !wide
  func.call @use(%sums) : (!row) -> ()
  memref.dealloc %sums : !row
  cf.br ^done
^done:
  return
}
