// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s
// RUN: ir-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// The bodies call functions that read the table, so its free stays behind them.
memref.global "private" @table : memref<memref<4xf32>> = uninitialized
func.func @lookup(%x: f32, %y: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %g = memref.get_global @table : memref<memref<4xf32>>
  %t = memref.load %g[] : memref<memref<4xf32>>
  %z = memref.load %t[%c0] : memref<4xf32>
  return %z : f32
}

// CHECK-LABEL: @map
// CHECK: linalg.map { func.call {callee = @lookup} } ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%b : memref<4xf32>)
// CHECK-NEXT: memref.dealloc %t
// GENERIC: "linalg.map"
// GENERIC-NEXT: ^bb0([[X:%.*]]: f32, [[Y:%.*]]: f32, %{{.*}}: f32):
// GENERIC-NEXT: [[Z:%.*]] = "func.call"([[X]], [[Y]]) <{callee = @lookup}>
// GENERIC-NEXT: "linalg.yield"([[Z]])
func.func @map(%a: memref<4xf32>, %b: memref<4xf32>) {
  %g = memref.get_global @table : memref<memref<4xf32>>
  %t = memref.load %g[] : memref<memref<4xf32>>
  linalg.map { func.call {callee = @lookup} } ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%b : memref<4xf32>)
  memref.dealloc %t : memref<4xf32>
  return
}

// CHECK-LABEL: @reduce
// CHECK: linalg.reduce { func.call {callee = @lookup} } ins(%a : memref<4xf32>) outs(%b : memref<f32>) dimensions = [0]
// CHECK-NEXT: memref.dealloc %t
// GENERIC: "linalg.reduce"(%a, %b) <{dimensions = array<i64: 0>}>
// GENERIC-NEXT: ^bb0([[IN:%.*]]: f32, [[INIT:%.*]]: f32):
// GENERIC-NEXT: "func.call"([[INIT]], [[IN]])
func.func @reduce(%a: memref<4xf32>, %b: memref<f32>) {
  %g = memref.get_global @table : memref<memref<4xf32>>
  %t = memref.load %g[] : memref<memref<4xf32>>
  linalg.reduce { func.call {callee = @lookup} } ins(%a : memref<4xf32>) outs(%b : memref<f32>) dimensions = [0]
  memref.dealloc %t : memref<4xf32>
  return
}

// CHECK-LABEL: @mask
// CHECK: vector.transfer_read
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %a
func.func @mask(%m: vector<4xi1>, %i: index, %x: f32) -> vector<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  %v = vector.mask %m { vector.transfer_read %a[%i], %x : memref<4xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %w = arith.addf %v, %v : vector<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %w : vector<4xf32>
}
