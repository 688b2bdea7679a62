// An integer that may be an address keeps its buffer alive, wherever it goes.
// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

!buffer = memref<4xf32>
func.func private @tick()
func.func private @peek(i64)

// CHECK-LABEL: @through_arithmetic
// CHECK:       call @peek
// CHECK-NEXT:  memref.dealloc
func.func @through_arithmetic(%offset: i64) {
  %a = memref.alloc() : !buffer
  %address = "acme.address"(%a) : (!buffer) -> i64
  %moved = arith.addi %address, %offset : i64
  call @peek(%moved) : (i64) -> ()
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @too_narrow_or_a_float
// CHECK-NEXT:  memref.alloc
// CHECK-NEXT:  acme.measure
// CHECK-NEXT:  memref.dealloc
func.func @too_narrow_or_a_float() {
  %a = memref.alloc() : !buffer
  %count, %sum = "acme.measure"(%a) : (!buffer) -> (i32, f64)
  "acme.print"(%count, %sum) : (i32, f64) -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @out_of_an_unknown_region
// CHECK:       call @peek
// CHECK-NEXT:  memref.dealloc
func.func @out_of_an_unknown_region() {
  %a = memref.alloc() : !buffer
  %address = "acme.closure"() ({
    "acme.capture"(%a) : (!buffer) -> ()
  }) : () -> i64
  call @peek(%address) : (i64) -> ()
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @into_a_block_argument
// CHECK:       call @peek
// CHECK-NEXT:  memref.dealloc
func.func @into_a_block_argument() {
  %a = memref.alloc() : !buffer
  %address = "acme.address"(%a) : (!buffer) -> i64
  cf.br ^next(%address : i64)
^next(%same: i64):
  call @peek(%same) : (i64) -> ()
  memref.dealloc %a : !buffer
  return
}

func.func @remember(%number: i64, %slot: memref<i64>) {
  memref.store %number, %slot[] : memref<i64>
  return
}

// The callee takes it for a plain number.
// CHECK-LABEL: @into_a_callee
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @into_a_callee(%slot: memref<i64>) {
  %a = memref.alloc() : !buffer
  %address = "acme.address"(%a) : (!buffer) -> i64
  call @remember(%address, %slot) : (i64, memref<i64>) -> ()
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// Only a test for equality is no escape.
// CHECK-LABEL: @compared_by_order
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @compared_by_order(%limit: index) -> i1 {
  %a = memref.alloc() : !buffer
  %address = memref.extract_aligned_pointer_as_index %a : !buffer -> index
  %is_low = arith.cmpi ult, %address, %limit : index
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return %is_low : i1
}
