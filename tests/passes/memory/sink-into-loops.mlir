// RUN: ir-opt %s --sink-into-loops --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>

// CHECK-LABEL: @needed_in_turn
// CHECK-NEXT:  affine.for
// CHECK-NEXT:  %a = memref.alloc
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  %b = memref.alloc
// CHECK:       memref.dealloc %b
// CHECK-NEXT:  }
func.func @needed_in_turn(%x: !row) {
  // expected-remark @below {{%a is allocated inside the loop that uses it}}
  %a = memref.alloc() : !row
  // expected-remark @below {{%b is allocated inside the loop that uses it}}
  %b = memref.alloc() : !row
  affine.for %i = 0 to 10 {
    linalg.exp ins(%x : !row) outs(%a : !row)
    linalg.add ins(%x, %a : !row, !row) outs(%x : !row)
    linalg.log ins(%x : !row) outs(%b : !row)
    linalg.add ins(%x, %b : !row, !row) outs(%x : !row)
  }
  memref.dealloc %a : !row
  memref.dealloc %b : !row
  return
}

// An allocation at each turn would cost time and save nothing.
// CHECK-LABEL: @not_if_needed_together
// CHECK:       affine.for
// CHECK-NOT:   memref.alloc
func.func @not_if_needed_together(%x: !row) {
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  affine.for %i = 0 to 10 {
    linalg.exp ins(%x : !row) outs(%a : !row)
    linalg.log ins(%x : !row) outs(%b : !row)
    linalg.add ins(%a, %b : !row, !row) outs(%x : !row)
  }
  memref.dealloc %a : !row
  memref.dealloc %b : !row
  return
}

// CHECK-LABEL: @not_if_the_next_turn_reads_them
// CHECK:       affine.for
// CHECK-NOT:   memref.alloc
func.func @not_if_the_next_turn_reads_them(%x: !row) {
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  affine.for %i = 0 to 10 {
    linalg.add ins(%x, %a : !row, !row) outs(%a : !row)
    linalg.add ins(%x, %a : !row, !row) outs(%x : !row)
    linalg.add ins(%x, %b : !row, !row) outs(%b : !row)
    linalg.add ins(%x, %b : !row, !row) outs(%x : !row)
  }
  memref.dealloc %a : !row
  memref.dealloc %b : !row
  return
}
