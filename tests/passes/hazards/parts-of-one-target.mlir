// RUN: ir-opt %s --forward-copies | FileCheck %s

// The target stays private while one part after another is made in it.
//
// CHECK-LABEL: @f
// CHECK-NOT:   memref.copy

func.func private @use(memref<4xf32>)
func.func @f(%x: memref<4xf32>, %out: memref<12xf32>, %v: f32, %n: index) {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%w = memref.alloc() : memref<12xf32>
%a0 = memref.alloc() : memref<4xf32>
linalg.exp ins(%x : memref<4xf32>) outs(%a0 : memref<4xf32>)
%s0 = memref.subview %w[0] [4] [1] : memref<12xf32> to memref<4xf32, strided<[1], offset: 0>>
memref.copy %a0, %s0 : memref<4xf32> to memref<4xf32, strided<[1], offset: 0>>
memref.dealloc %a0 : memref<4xf32>
%a1 = memref.alloc() : memref<4xf32>
linalg.exp ins(%x : memref<4xf32>) outs(%a1 : memref<4xf32>)
%s1 = memref.subview %w[4] [4] [1] : memref<12xf32> to memref<4xf32, strided<[1], offset: 4>>
memref.copy %a1, %s1 : memref<4xf32> to memref<4xf32, strided<[1], offset: 4>>
memref.dealloc %a1 : memref<4xf32>
%a2 = memref.alloc() : memref<4xf32>
linalg.exp ins(%x : memref<4xf32>) outs(%a2 : memref<4xf32>)
%s2 = memref.subview %w[8] [4] [1] : memref<12xf32> to memref<4xf32, strided<[1], offset: 8>>
memref.copy %a2, %s2 : memref<4xf32> to memref<4xf32, strided<[1], offset: 8>>
memref.dealloc %a2 : memref<4xf32>
linalg.exp ins(%w : memref<12xf32>) outs(%out : memref<12xf32>)
memref.dealloc %w : memref<12xf32>
return
}
