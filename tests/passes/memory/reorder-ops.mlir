// RUN: ir-opt %s --reorder-ops --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>
!square = memref<8x8xf32>

func.func private @unknown()

// CHECK-LABEL: @one_branch_at_a_time
// CHECK:       linalg.exp
// CHECK-NEXT:  linalg.reduce
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  %b = memref.alloc
func.func @one_branch_at_a_time(%x: !square, %start: !row) -> !row {
  %sums = memref.alloc() : !row
  memref.copy %start, %sums : !row to !row
  %a = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  // expected-remark @below {{the ops around this one are reordered, which saves 256 bytes}}
  %b = memref.alloc() : !square
  linalg.log ins(%x : !square) outs(%b : !square)
  linalg.reduce { arith.addf } ins(%a : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %a : !square
  linalg.reduce { arith.addf } ins(%b : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %b : !square
  return %sums : !row
}

// CHECK-LABEL: @not_a_write_above_a_read_that_it_may_change
// CHECK:       linalg.log
// CHECK-NEXT:  linalg.reduce
func.func @not_a_write_above_a_read_that_it_may_change(%x: !square, %sums: !row) {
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

// CHECK-LABEL: @not_across_a_call
// CHECK:       linalg.log
// CHECK-NEXT:  call @unknown
// CHECK-NEXT:  linalg.reduce
func.func @not_across_a_call(%x: !square, %start: !row) -> !row {
  %sums = memref.alloc() : !row
  memref.copy %start, %sums : !row to !row
  %a = memref.alloc() : !square
  linalg.exp ins(%x : !square) outs(%a : !square)
  %b = memref.alloc() : !square
  linalg.log ins(%x : !square) outs(%b : !square)
  call @unknown() : () -> ()
  linalg.reduce { arith.addf } ins(%a : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %a : !square
  linalg.reduce { arith.addf } ins(%b : !square) outs(%sums : !row) dimensions = [1]
  memref.dealloc %b : !square
  return %sums : !row
}
