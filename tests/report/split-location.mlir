// A buffer that splitting adds is reported where its life starts.
// RUN: ir-opt %s --minimize-peak-memory --memory-report 2>&1 > %t | FileCheck %s

func.func @f(%x: memref<1024xf32>) {
  %a = memref.alloc() : memref<1024xf32>
  "acme.use"(%a) : (memref<1024xf32>) -> ()
  %b = memref.alloc() : memref<2048xf32>
  // CHECK: after the passes, in memref.alloc at {{.*}}:10:3
  "acme.use"(%b) : (memref<2048xf32>) -> ()
  memref.copy %x, %a : memref<1024xf32> to memref<1024xf32>
  "acme.use"(%a, %b) : (memref<1024xf32>, memref<2048xf32>) -> ()
  memref.dealloc %a : memref<1024xf32>
  memref.dealloc %b : memref<2048xf32>
  return
}
