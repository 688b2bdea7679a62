// RUN: ir-opt %s --split-buffer-lifetimes | FileCheck %s
// RUN: ir-opt %s --mlir-print-op-generic | ir-opt --split-buffer-lifetimes | FileCheck %s --check-prefix=GENERIC

func.func private @use(memref<?xf32, 1>)
func.func private @use_flat(memref<8xf32>)

// CHECK-LABEL: @returned_in_its_last_life
// CHECK:       call @use(%a)
// CHECK-NEXT:  memref.dealloc %a
// CHECK-NEXT:  call @use(%other)
// CHECK-NEXT:  %[[B:.*]] = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32, 1>
// CHECK-NEXT:  linalg.fill {{.*}} outs(%[[B]] :
// CHECK-NEXT:  memref.dealloc %other
// CHECK-NEXT:  return %[[B]]
// GENERIC:     "memref.dealloc"(%a)
func.func @returned_in_its_last_life(%n: index, %x: f32, %other: memref<?xf32, 1>) -> memref<?xf32, 1> {
  %a = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32, 1>
  call @use(%a) : (memref<?xf32, 1>) -> ()
  call @use(%other) : (memref<?xf32, 1>) -> ()
  linalg.fill ins(%x : f32) outs(%a : memref<?xf32, 1>)
  memref.dealloc %other : memref<?xf32, 1>
  return %a : memref<?xf32, 1>
}

// CHECK-LABEL: @views_are_repeated
// CHECK:       call @use_flat(%flat)
// CHECK-NEXT:  gpu.dealloc %a
// CHECK-NEXT:  %[[B:.*]] = gpu.alloc
// CHECK-NEXT:  %[[FLAT:.*]] = memref.collapse_shape %[[B]]
// CHECK-NEXT:  memref.copy %m, %[[FLAT]]
// CHECK-NEXT:  call @use_flat(%[[FLAT]])
// CHECK-NEXT:  gpu.dealloc %[[B]]
func.func @views_are_repeated(%m: memref<8xf32>) {
  %a = gpu.alloc () : memref<2x4xf32>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  call @use_flat(%flat) : (memref<8xf32>) -> ()
  memref.copy %m, %flat : memref<8xf32> to memref<8xf32>
  call @use_flat(%flat) : (memref<8xf32>) -> ()
  gpu.dealloc %a : memref<2x4xf32>
  return
}

// CHECK-LABEL: @no_proof
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @no_proof(%x: f32, %c: i1, %m: memref<8xf32>) {
  %a = memref.alloc() : memref<8xf32>
  call @use_flat(%a) : (memref<8xf32>) -> ()
  // Only part of it.
  %half = memref.subview %a[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  linalg.fill ins(%x : f32) outs(%half : memref<4xf32, strided<[1]>>)
  // Not certain.
  scf.if %c {
    linalg.fill ins(%x : f32) outs(%a : memref<8xf32>)
  }
  // Reads it.
  linalg.add ins(%a, %m : memref<8xf32>, memref<8xf32>) outs(%a : memref<8xf32>)
  // An alias from the earlier life sees the new contents.
  %s = arith.select %c, %a, %m : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<8xf32>)
  call @use_flat(%s) : (memref<8xf32>) -> ()
  memref.dealloc %a : memref<8xf32>
  return
}

// A reshape reads its shape when it runs, so it cannot be repeated later.
// CHECK-LABEL: @tied_by_a_reshape
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @tied_by_a_reshape(%x: f32, %shape: memref<1xindex>) {
  %a = memref.alloc() : memref<2x4xf32>
  %flat = memref.reshape %a(%shape) : (memref<2x4xf32>, memref<1xindex>) -> memref<8xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<2x4xf32>)
  call @use_flat(%flat) : (memref<8xf32>) -> ()
  memref.dealloc %a : memref<2x4xf32>
  return
}

// The loop dominates the exit, so its view outlives it.
// CHECK-LABEL: @view_made_in_a_loop
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @view_made_in_a_loop(%x: f32, %c: i1) {
  %a = memref.alloc() : memref<2x4xf32>
  cf.br ^loop
^loop:
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  cf.cond_br %c, ^loop, ^exit
^exit:
  linalg.fill ins(%x : f32) outs(%a : memref<2x4xf32>)
  call @use_flat(%flat) : (memref<8xf32>) -> ()
  memref.dealloc %a : memref<2x4xf32>
  return
}

// CHECK-LABEL: @shared_between_barriers
// CHECK:       memref.alloc
// CHECK-NOT:   memref.alloc
func.func @shared_between_barriers(%x: f32, %i: index) {
  %a = memref.alloc() : memref<8xf32, 3>
  %y = memref.load %a[%i] : memref<8xf32, 3>
  gpu.barrier
  linalg.fill ins(%x : f32) outs(%a : memref<8xf32, 3>)
  gpu.barrier
  memref.dealloc %a : memref<8xf32, 3>
  return
}
