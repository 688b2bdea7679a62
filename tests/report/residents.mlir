// RUN: ir-opt %s --memory-report --arg-shapes=@given=10x4 -o /dev/null 2>&1 | FileCheck %s
// RUN: ir-opt %s --memory-report=- --arg-shapes=@given=10x4 -o /dev/null | FileCheck %s --check-prefix=JSON

memref.global "private" constant @weights : memref<256xf32> = dense<1.0>
memref.global @state : memref<512xf16> = uninitialized

// CHECK-LABEL: @given at
// CHECK-NEXT:    peak 16 B
// CHECK:         Besides the peak: weights 2.00 KiB, arguments 168 B
// JSON: "@given"
// JSON-SAME: "weight_bytes": 2048, "argument_bytes": 168
func.func @given(%x: memref<?x4xf32>, %n: index, %y: memref<8xi8>) {
  %a = memref.alloca() : memref<4xf32>
  return
}

// CHECK-LABEL: @dynamic at {{.*}}: no allocations
// CHECK-NEXT:    Besides the peak: weights 2.00 KiB, arguments unknown
// JSON-SAME: "@dynamic"
// JSON-SAME: "weight_bytes": 2048, "argument_bytes": null
func.func @dynamic(%x: memref<?xf32>) {
  return
}

// CHECK-LABEL: @inner::@device, memory space 1 at
// CHECK:         Besides the peak, in all memory spaces: weights 3 B{{$}}
// JSON-SAME: "@inner::@device"
// JSON-SAME: "weight_bytes": 3, "argument_bytes": 0
module @inner {
  memref.global @table : memref<3xi8, 1>
  func.func @device() {
    %a = memref.alloca() : memref<4xf32, 1>
    return
  }
}
