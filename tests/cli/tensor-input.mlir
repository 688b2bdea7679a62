// RUN: ir-opt %s --split-input-file --verify-diagnostics --minimize-peak-memory
// RUN: ir-opt %s --split-input-file --verify-diagnostics --memory-report
// RUN: ir-opt %s --split-input-file --verify-diagnostics --memory-report --sink-allocations --buffer-hoisting

func.func @forgot_to_bufferize(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-warning @+1 {{bufferize it first: mlir-opt --one-shot-bufferize}}
  %e = tensor.empty() : tensor<8xf32>
  %y = linalg.exp ins(%x : tensor<8xf32>) outs(%e : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// expected-warning @+1 {{@unknown_dialect works on tensors}}
func.func @unknown_dialect(%x: tensor<8xf32>) {
  acme.print %x
  return
}

// -----

func.func @only_looks_through_a_tensor(%m: memref<8xf32>, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<8xf32> to tensor<8xf32>
  %x = tensor.extract %t[%i] : tensor<8xf32>
  return %x : f32
}
