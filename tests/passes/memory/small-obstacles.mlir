// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s

// In each function, one small thing must not keep a buffer alive.

!row = memref<8xf32>
!any = memref<?xf32>

func.func private @other_work()

// CHECK-LABEL: @late_size
// CHECK:       memref.dealloc %a
// CHECK-NEXT:  call @other_work
// CHECK-NEXT:  return %n
func.func @late_size(%n: index, %x: !any) -> index {
  %c0 = arith.constant 0 : index
  %a = memref.alloc(%n) : !any
  linalg.exp ins(%x : !any) outs(%a : !any)
  call @other_work() : () -> ()
  %size = memref.dim %a, %c0 : !any
  memref.dealloc %a : !any
  return %size : index
}

func.func private @make(%x: !row) -> !row {
  %new = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%new : !row)
  return %new : !row
}

// CHECK-LABEL: @fresh_result
// CHECK-NEXT:  %a = call @make
// CHECK-NEXT:  linalg.log ins(%a : {{.*}}) outs(%a :
// CHECK-NEXT:  return %a
func.func @fresh_result(%x: !row) -> !row {
  %a = call @make(%x) : (!row) -> !row
  %b = memref.alloc() : !row
  linalg.log ins(%a : !row) outs(%b : !row)
  memref.dealloc %a : !row
  return %b : !row
}

func.func private @read(%x: !row) -> f32 {
  %first = affine.load %x[0] : !row
  return %first : f32
}

func.func private @write(%x: !row) {
  linalg.exp ins(%x : !row) outs(%x : !row)
  return
}

// CHECK-LABEL: @callee_that_only_reads
// CHECK-NOT:   memref.copy
// CHECK:       return
func.func @callee_that_only_reads(%zero: f32, %out: !row) -> f32 {
  %a = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%a : !row)
  %first = call @read(%a) : (!row) -> f32
  memref.copy %a, %out : !row to !row
  memref.dealloc %a : !row
  return %first : f32
}

// CHECK-LABEL: @not_a_callee_that_writes
// CHECK:       call @write
// CHECK-NEXT:  memref.copy
func.func @not_a_callee_that_writes(%zero: f32, %out: !row) {
  %a = memref.alloc() : !row
  linalg.fill ins(%zero : f32) outs(%a : !row)
  call @write(%a) : (!row) -> ()
  memref.copy %a, %out : !row to !row
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @guarded_free_in_a_parallel_body
// CHECK:       linalg.exp
// CHECK-NEXT:  scf.if %c
// CHECK-NEXT:  memref.dealloc %a
// CHECK:       call @other_work
func.func @guarded_free_in_a_parallel_body(%x: !row, %n: index, %c: i1) {
  scf.forall (%i) in (%n) {
    %a = memref.alloc() : !row
    linalg.exp ins(%x : !row) outs(%a : !row)
    func.call @other_work() : () -> ()
    scf.if %c {
      memref.dealloc %a : !row
    }
  }
  return
}

// CHECK-LABEL: @vector_read_through_an_assumption
// CHECK:       vector.transfer_read
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  call @other_work
// CHECK-NEXT:  vector.transfer_write
func.func @vector_read_through_an_assumption(%x: !row, %i: index, %zero: f32) {
  %a = memref.alloc() {alignment = 64} : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %aligned = memref.assume_alignment %a, 64 : !row
  %v = vector.transfer_read %aligned[%i], %zero : !row, vector<8xf32>
  call @other_work() : () -> ()
  vector.transfer_write %v, %x[%i] : vector<8xf32>, !row
  memref.dealloc %a : !row
  return
}

// CHECK-LABEL: @template_on_a_device
// CHECK-NEXT:  %out = gpu.alloc
// CHECK-NEXT:  gpu.memset %out, %zero
// CHECK-NEXT:  return
func.func @template_on_a_device(%zero: f32) -> !row {
  %a = gpu.alloc () : !row
  gpu.memset %a, %zero : !row, f32
  %out = gpu.alloc () : !row
  gpu.memcpy %out, %a : !row, !row
  gpu.dealloc %a : !row
  return %out : !row
}

// CHECK-LABEL: @second_life_on_a_device
// CHECK:       gpu.memcpy %out, %a
// CHECK-NEXT:  gpu.dealloc %a
// CHECK:       gpu.alloc
func.func @second_life_on_a_device(%x: !row, %out: !row) -> !row {
  %a = gpu.alloc () : !row
  gpu.memcpy %a, %x : !row, !row
  gpu.memcpy %out, %a : !row, !row
  %other = gpu.alloc () : memref<64xf32>
  gpu.dealloc %other : memref<64xf32>
  gpu.memcpy %a, %out : !row, !row
  return %a : !row
}
