// RUN: ir-opt %s --optimize-allocation-liveness --memory-report --arg-shapes=@model=512 -o /dev/null 2>&1 | FileCheck %s

// CHECK-LABEL: @model at {{.*}}text.mlir:
// CHECK-NEXT:                       before     after
// CHECK-NEXT:  peak               3.00 KiB  2.00 KiB  -33.3%
// CHECK-NEXT:  largest op's need  2.00 KiB  2.00 KiB  memref.alloc at layers.py:12:4 from model.py:30:8
// CHECK-NEXT:  allocations               2         2
// CHECK:       Alive at the peak before the passes, in memref.alloc
// CHECK-NEXT:    2.00 KiB  %large  memref<?xf32>    layers.py:12:4 from model.py:30:8
// CHECK-NEXT:    1.00 KiB  %small  memref<256xf32>  {{.*}}text.mlir:
// CHECK:       Alive at the peak after the passes, in memref.alloc
// CHECK-NEXT:    2.00 KiB  %large
// CHECK-NOT:     %small
// CHECK-NOT:   Never freed
func.func @model(%n: index, %x: f32) {
  %large = memref.alloc(%n) : memref<?xf32> loc(callsite("layers.py":12:4 at "model.py":30:8))
  linalg.fill ins(%x : f32) outs(%large : memref<?xf32>)
  %small = memref.alloc() : memref<256xf32>
  linalg.fill ins(%x : f32) outs(%small : memref<256xf32>)
  memref.dealloc %large : memref<?xf32>
  memref.dealloc %small : memref<256xf32>
  return
}

// CHECK-LABEL: @unknown, memory space 3 at
// CHECK:       peak  at least 16 B  at least 16 B
// CHECK:       16 B  %fixed  memref<4xf32, 3>, on the stack
// CHECK:       Of unknown size after the passes, and so not counted (see --arg-shapes):
// CHECK-NEXT:    unknown  %dynamic  memref<?xf32, 3>
func.func @unknown(%n: index) {
  %fixed = memref.alloca() : memref<4xf32, 3>
  %dynamic = memref.alloca(%n) : memref<?xf32, 3>
  return
}

// CHECK-LABEL: @leaks at
// CHECK:       Never freed after the passes (see --insert-deallocations):
// CHECK-NEXT:    32 B  %large  memref<8xf32>  {{.*}}text.mlir:
// CHECK-NEXT:    16 B  %small  memref<4xf32>  {{.*}}text.mlir:
// CHECK-NOT:     %result
func.func @leaks() -> memref<2xf32> {
  %small = memref.alloc() : memref<4xf32>
  %large = memref.alloc() : memref<8xf32>
  %result = memref.alloc() : memref<2xf32>
  return %result : memref<2xf32>
}

// CHECK: @nothing at {{.*}}: no allocations
func.func @nothing() {
  return
}
