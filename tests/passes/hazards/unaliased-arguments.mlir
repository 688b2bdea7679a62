// RUN: ir-opt %s --reorder-ops | FileCheck %s

// A write to one `llvm.noalias` argument may pass a read of another.
//
// CHECK-LABEL: @one_branch_at_a_time
// CHECK:       memref.dealloc %a
// CHECK:       %b = memref.alloc

!row = memref<8xf32>
!square = memref<8x8xf32>
func.func @one_branch_at_a_time(%x: !square {llvm.noalias}, %sums: !row {llvm.noalias}) {
  %a = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  %b = memref.alloc() : !square
  linalg.log ins(%x : !square) outs(%b : !square)
  linalg.reduce { arith.addf } ins(%a : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %a : !square
  linalg.reduce { arith.addf } ins(%b : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %b : !square
  return
}
