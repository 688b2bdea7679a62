// RUN: ir-opt %s --buffer-loop-hoisting | FileCheck %s
// RUN: ir-opt %s --promote-buffers-to-stack | FileCheck %s

// bufferization.dealloc_tensor frees the buffer behind its tensor.
//      CHECK: memref.alloc(
//      CHECK: affine.for
// CHECK-NEXT: memref.alloc(
func.func @f() {
  %a = memref.alloc() : memref<4xf32>
  %s = bufferization.to_tensor %a restrict writable : memref<4xf32> to tensor<4xf32>
  bufferization.dealloc_tensor %s : tensor<4xf32>
  affine.for %i = 0 to 3 {
    %b = memref.alloc() : memref<4xf32>
    %t = bufferization.to_tensor %b restrict writable : memref<4xf32> to tensor<4xf32>
    bufferization.dealloc_tensor %t : tensor<4xf32>
  }
  return
}
