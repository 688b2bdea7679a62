// RUN: ir-opt %s --promote-buffers-to-stack | FileCheck %s

// These functions have no automatic allocation scope.
// CHECK-COUNT-2: memref.alloc(
async.func @f(%x: f32, %i: index) -> !async.token {
  %a = memref.alloc() : memref<4xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  return
}
ml_program.func @g(%x: f32, %i: index) {
  %a = memref.alloc() : memref<4xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  ml_program.return
}
