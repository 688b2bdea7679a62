// RUN: ir-opt %s --share-buffers --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>
!square = memref<8x8xf32>

// CHECK-LABEL: @free_and_then_allocation
// CHECK:       linalg.exp
// CHECK-NEXT:  linalg.log ins(%x : {{.*}}) outs(%a :
// CHECK-NEXT:  memref.dealloc %a
func.func @free_and_then_allocation(%x: !row) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  memref.dealloc %a : !row
  // expected-remark @below {{%a is kept for this allocation}}
  %b = memref.alloc() : !row
  linalg.log ins(%x : !row) outs(%b : !row)
  memref.dealloc %b : !row
  return
}

// CHECK-LABEL:   @not_across_the_peak
// CHECK-COUNT-3: memref.alloc
func.func @not_across_the_peak(%x: !row) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  memref.dealloc %a : !row
  %large = memref.alloc() : !square
  linalg.broadcast ins(%x : !row) outs(%large : !square) dimensions = [0]
  memref.dealloc %large : !square
  %b = memref.alloc() : !row
  linalg.log ins(%x : !row) outs(%b : !row)
  memref.dealloc %b : !row
  return
}

// CHECK-LABEL:   @not_for_a_stricter_alignment
// CHECK-COUNT-2: memref.alloc
func.func @not_for_a_stricter_alignment(%x: !row) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  memref.dealloc %a : !row
  %b = memref.alloc() {alignment = 64} : !row
  linalg.log ins(%x : !row) outs(%b : !row)
  memref.dealloc %b : !row
  return
}
