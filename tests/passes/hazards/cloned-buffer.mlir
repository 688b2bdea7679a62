// RUN: ir-opt %s --share-buffers | FileCheck %s

// A clone may share the memory of its source, which so cannot be kept for another allocation.
//
// CHECK-LABEL: @cloned
// CHECK:       memref.dealloc %a
// CHECK:       %d = memref.alloc

!buffer = memref<4xf32>
func.func private @use(!buffer)
func.func @snapshot(%m: !buffer) -> !buffer {
  %c = bufferization.clone %m : !buffer to !buffer
  return %c : !buffer
}

func.func @cloned() -> (!buffer, !buffer, !buffer, !buffer) {
  %a = memref.alloc() : !buffer
  call @use(%a) : (!buffer) -> ()
  %c = bufferization.clone %a : !buffer to !buffer
  %b = memref.alloc() : !buffer
  linalg.negf ins(%a : !buffer) outs(%b : !buffer)
  memref.dealloc %a : !buffer
  %d = memref.alloc() : !buffer
  call @use(%d) : (!buffer) -> ()
  %f = call @snapshot(%d) : (!buffer) -> !buffer
  %e = memref.alloc() : !buffer
  linalg.negf ins(%d : !buffer) outs(%e : !buffer)
  memref.dealloc %d : !buffer
  return %b, %c, %e, %f : !buffer, !buffer, !buffer, !buffer
}
