// RUN: ir-opt %s --forward-copies --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>
!padded = memref<10xf32>
!inner = memref<8xf32, strided<[1], offset: 1>>

// CHECK-LABEL: @into_a_padded_buffer
// CHECK-NOT:   %a = memref.alloc
// CHECK:       linalg.fill
// CHECK:       linalg.exp ins(%x : {{.*}}) outs(%inner :
// CHECK-NEXT:  return
func.func @into_a_padded_buffer(%x: !row, %zero: f32) -> !padded {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %padded = memref.alloc() : !padded
  linalg.fill ins(%zero : f32) outs(%padded : !padded)
  %inner = memref.subview %padded[1] [8] [1] : !padded to !inner
  // expected-remark @below {{this copy goes: %a is made in %padded}}
  memref.copy %a, %inner : !row to !inner
  memref.dealloc %a : !row
  return %padded : !padded
}

// CHECK-LABEL: @into_an_output
// CHECK-NEXT:  linalg.exp ins(%x : {{.*}}) outs(%out :
// CHECK-NEXT:  return
func.func @into_an_output(%x: !row, %out: !row {llvm.noalias}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  // expected-remark @below {{this copy goes: %a is made in %out}}
  memref.copy %a, %out : !row to !row
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @not_into_one_that_may_overlap_the_input
// CHECK:       memref.copy %a, %out
func.func @not_into_one_that_may_overlap_the_input(%x: !row, %out: !row) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  memref.copy %a, %out : !row to !row
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @a_copy_that_nobody_writes
// CHECK-NEXT:  linalg.exp ins(%x :
// CHECK-NEXT:  return
func.func @a_copy_that_nobody_writes(%x: !row, %out: !row {llvm.noalias}) {
  %a = memref.alloc() : !row
  // expected-remark @below {{this copy goes: %x is read in its place}}
  memref.copy %x, %a : !row to !row
  linalg.exp ins(%a : !row) outs(%out : !row)
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @not_if_the_source_is_written
// CHECK:       memref.copy %x, %a
func.func @not_if_the_source_is_written(%x: !row, %out: !row {llvm.noalias}) {
  %a = memref.alloc() : !row
  memref.copy %x, %a : !row to !row
  linalg.log ins(%x : !row) outs(%x : !row)
  linalg.exp ins(%a : !row) outs(%out : !row)
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @a_clone_whose_source_dies
// CHECK:       linalg.exp
// CHECK-NEXT:  return %a
func.func @a_clone_whose_source_dies(%x: !row) -> !row {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  // expected-remark @below {{this clone goes: %a dies here, and takes its place}}
  %clone = bufferization.clone %a : !row to !row
  memref.dealloc %a : !row
  return %clone : !row
}
