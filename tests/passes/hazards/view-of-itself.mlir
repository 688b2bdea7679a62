// RUN: ir-opt %s --insert-deallocations | FileCheck %s
// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s
// RUN: ir-opt %s --fit-memory | FileCheck %s

// The ops in an unknown region may come in any order, so the way back from a view to its root may have no end.

// CHECK-LABEL: @handed_on
// CHECK: %[[V:.*]] = memref.cast %[[V]]
// CHECK: scf.yield %[[V]]
func.func @handed_on(%c: i1) {
  "acme.graph"() ({
    %v = memref.cast %v : memref<4xf32> to memref<4xf32>
    %a = memref.alloc() : memref<4xf32>
    %r = scf.if %c -> memref<4xf32> {
      scf.yield %v : memref<4xf32>
    } else {
      scf.yield %a : memref<4xf32>
    }
    "acme.use"(%r) : (memref<4xf32>) -> ()
    "acme.end"() : () -> ()
  }) : () -> ()
  return
}

// CHECK-LABEL: @copied_to
// CHECK: memref.copy
func.func @copied_to(%x: f32) {
  "acme.graph"() ({
    %v = memref.cast %v : memref<4xf32> to memref<4xf32>
    %a = memref.alloc() : memref<4xf32>
    linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
    linalg.exp ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
    memref.copy %a, %v : memref<4xf32> to memref<4xf32>
    memref.dealloc %a : memref<4xf32>
    "acme.end"() : () -> ()
  }) : () -> ()
  return
}
