// RUN: ir-opt %s --reuse-buffers-in-place | FileCheck %s

!buffer = memref<4x4xf32>
func.func private @use(!buffer)

// CHECK-LABEL: @chain
// CHECK-NEXT:  %a = memref.alloc
// CHECK-NEXT:  call @use(%a)
// CHECK-NEXT:  linalg.exp ins(%a : !buffer) outs(%a : !buffer)
// CHECK-NEXT:  return %a
func.func @chain(%m: !buffer) -> !buffer {
  %a = memref.alloc() : !buffer
  %b = memref.alloc() : !buffer
  %c = memref.alloc() : !buffer
  call @use(%a) : (!buffer) -> ()
  linalg.exp ins(%a : !buffer) outs(%b : !buffer)
  memref.copy %b, %c : !buffer to !buffer
  memref.dealloc %a : !buffer
  memref.dealloc %b : !buffer
  return %c : !buffer
}

// CHECK-LABEL: @through_a_view
// CHECK:       linalg.exp ins(%square : !buffer) outs(%square : !buffer)
// CHECK-NEXT:  call @use(%square)
// CHECK-NEXT:  bufferization.dealloc (%a : memref<16xf32>) if (%true)
// CHECK-NEXT:  return
func.func @through_a_view() {
  %true = arith.constant true
  %a = memref.alloc() : memref<16xf32>
  %square = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : memref<16xf32> into !buffer
  call @use(%square) : (!buffer) -> ()
  %b = memref.alloc() : !buffer
  linalg.exp ins(%square : !buffer) outs(%b : !buffer)
  call @use(%b) : (!buffer) -> ()
  bufferization.dealloc (%a : memref<16xf32>) if (%true)
  bufferization.dealloc (%b : !buffer) if (%true)
  return
}

// CHECK-LABEL: @not_reusable
// CHECK:       linalg.transpose ins(%a : !buffer) outs(%b : !buffer)
// CHECK:       linalg.exp ins(%b : !buffer) outs(%aligned : !buffer)
// CHECK:       linalg.exp ins(%aligned : !buffer) outs(%d : !buffer)
// CHECK:       linalg.exp ins(%m : !buffer) outs(%e : !buffer)
func.func @not_reusable(%m: !buffer) -> (!buffer, !buffer) {
  %a = memref.alloc() : !buffer
  %b = memref.alloc() : !buffer
  %aligned = memref.alloc() {alignment = 64} : !buffer
  %d = memref.alloc() : !buffer
  %e = memref.alloc() : !buffer
  call @use(%a) : (!buffer) -> ()
  // Out of step.
  linalg.transpose ins(%a : !buffer) outs(%b : !buffer) permutation = [1, 0]
  // The input is less aligned.
  linalg.exp ins(%b : !buffer) outs(%aligned : !buffer)
  // The input is read again.
  linalg.exp ins(%aligned : !buffer) outs(%d : !buffer)
  call @use(%aligned) : (!buffer) -> ()
  // The input is the caller's.
  linalg.exp ins(%m : !buffer) outs(%e : !buffer)
  memref.dealloc %a : !buffer
  memref.dealloc %b : !buffer
  memref.dealloc %aligned : !buffer
  return %d, %e : !buffer, !buffer
}

// The input is freed through its base buffer.
// CHECK-LABEL: @after_ownership_based_deallocation
// CHECK:       linalg.elementwise {{.*}} outs(%a : !buffer)
// CHECK-NEXT:  return %a
func.func @after_ownership_based_deallocation() -> !buffer {
  %true = arith.constant true
  %a = memref.alloc() {alignment = 64} : !buffer
  call @use(%a) : (!buffer) -> ()
  %b = memref.alloc() {alignment = 64} : !buffer
  linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : !buffer) outs(%b : !buffer)
  %base:6 = memref.extract_strided_metadata %a : !buffer -> memref<f32>, index, index, index, index, index
  bufferization.dealloc (%base#0 : memref<f32>) if (%true)
  return %b : !buffer
}
