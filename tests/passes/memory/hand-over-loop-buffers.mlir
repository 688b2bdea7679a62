// RUN: ir-opt %s --hand-over-loop-buffers --explain --verify-diagnostics | FileCheck %s

!row = memref<8xf32>

// The loop owns each value, so no flag is left, even though it may be empty.
// CHECK-LABEL: @first_value
// CHECK:       %last = scf.for {{.*}} iter_args(%x = %first)
// CHECK:       linalg.add
// CHECK-NEXT:  memref.dealloc %x
// CHECK-NEXT:  linalg.exp
// CHECK:       linalg.copy ins(%last
// CHECK-NEXT:  memref.dealloc %last
// CHECK-NEXT:  return
func.func @first_value(%in: !row, %from: index, %to: index, %by: index) {
  %true = arith.constant true
  %false = arith.constant false
  %first = memref.alloc() : !row
  linalg.copy ins(%in : !row) outs(%first : !row)
  // expected-remark @below {{this loop takes over the buffers that it starts from}}
  %last, %owns_last = scf.for %i = %from to %to step %by iter_args(%x = %first, %owns = %false) -> (!row, i1) {
    %next = memref.alloc() : !row
    linalg.add ins(%x, %x : !row, !row) outs(%next : !row)
    linalg.exp ins(%next : !row) outs(%next : !row)
    scf.if %owns {
      memref.dealloc %x : !row
    }
    scf.yield %next, %true : !row, i1
  }
  linalg.copy ins(%last : !row) outs(%in : !row)
  memref.dealloc %first : !row
  scf.if %owns_last {
    memref.dealloc %last : !row
  }
  return
}

// CHECK-LABEL: @not_one_that_each_turn_reads
// CHECK:       iter_args(%x = %first, %{{.*}} = %false
// CHECK:       scf.if
// CHECK-NEXT:  memref.dealloc %x
// CHECK:       scf.yield
// CHECK:       memref.dealloc %first
func.func @not_one_that_each_turn_reads(%in: !row, %from: index, %to: index, %by: index) {
  %true = arith.constant true
  %false = arith.constant false
  %first = memref.alloc() : !row
  linalg.copy ins(%in : !row) outs(%first : !row)
  %last, %owns_last = scf.for %i = %from to %to step %by iter_args(%x = %first, %owns = %false) -> (!row, i1) {
    %next = memref.alloc() : !row
    linalg.add ins(%x, %first : !row, !row) outs(%next : !row)
    linalg.exp ins(%next : !row) outs(%next : !row)
    scf.if %owns {
      memref.dealloc %x : !row
    }
    scf.yield %next, %true : !row, i1
  }
  linalg.copy ins(%last : !row) outs(%in : !row)
  memref.dealloc %first : !row
  scf.if %owns_last {
    memref.dealloc %last : !row
  }
  return
}
