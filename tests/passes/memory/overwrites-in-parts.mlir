// RUN: ir-opt %s --split-buffer-lifetimes | FileCheck %s

// A nest that stores every element is an overwrite, and so are parts that add up to the whole.

!row = memref<8xf32>
!front = memref<4xf32, strided<[1]>>

func.func private @use(%a: !row) {
  return
}

// CHECK-LABEL: @every_element
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  memref.alloc
// CHECK-NEXT:  affine.for
func.func @every_element(%x: !row, %zero: f32) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  call @use(%a) : (!row) -> ()
  affine.for %i = 0 to 8 {
    affine.store %zero, %a[%i] : !row
  }
  call @use(%a) : (!row) -> ()
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @not_one_element_short
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @not_one_element_short(%x: !row, %zero: f32) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  call @use(%a) : (!row) -> ()
  affine.for %i = 1 to 8 {
    affine.store %zero, %a[%i] : !row
  }
  call @use(%a) : (!row) -> ()
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @not_a_loop_that_may_be_empty
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @not_a_loop_that_may_be_empty(%x: !row, %zero: f32, %n: index) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  call @use(%a) : (!row) -> ()
  affine.for %turn = 0 to %n {
    linalg.fill ins(%zero : f32) outs(%a : !row)
  }
  call @use(%a) : (!row) -> ()
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL:   @two_halves
// CHECK-COUNT-2: memref.alloc
func.func @two_halves(%x: !row, %zero: f32) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  call @use(%a) : (!row) -> ()
  %front = memref.subview %a[0] [4] [1] : !row to !front
  linalg.fill ins(%zero : f32) outs(%front : !front)
  %back = memref.subview %a[4] [4] [1] : !row to memref<4xf32, strided<[1], offset: 4>>
  linalg.fill ins(%zero : f32) outs(%back : memref<4xf32, strided<[1], offset: 4>>)
  call @use(%a) : (!row) -> ()
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @not_parts_that_overlap
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @not_parts_that_overlap(%x: !row, %zero: f32) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  call @use(%a) : (!row) -> ()
  %front = memref.subview %a[0] [4] [1] : !row to !front
  linalg.fill ins(%zero : f32) outs(%front : !front)
  %back = memref.subview %a[3] [4] [1] : !row to memref<4xf32, strided<[1], offset: 3>>
  linalg.fill ins(%zero : f32) outs(%back : memref<4xf32, strided<[1], offset: 3>>)
  call @use(%a) : (!row) -> ()
  memref.dealloc %a : !row
  return
}
