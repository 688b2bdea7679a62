// Rewrites that would be right by themselves, but break a condition somewhere else.
// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s
// RUN: ir-opt %s --reuse-buffers-in-place | FileCheck %s --check-prefix=IN-PLACE

!buffer = memref<4xf32>
func.func private @use(!buffer)

// The size of %a is no affine symbol, and that of %b is.
// IN-PLACE-LABEL: @affine_symbol
// IN-PLACE:       %b = memref.alloc(%n)
func.func @affine_symbol(%n: index, %sizes: memref<2xindex>, %x: f32) {
  %c0 = arith.constant 0 : index
  affine.for %k = 0 to 2 {
    %m = affine.load %sizes[%k] : memref<2xindex>
    %a = memref.alloc(%m) : memref<?xf32>
    affine.store %x, %a[0] : memref<?xf32>
    %b = memref.alloc(%n) : memref<?xf32>
    linalg.exp ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
    memref.dealloc %a : memref<?xf32>
    %d = memref.dim %b, %c0 : memref<?xf32>
    affine.for %i = 0 to %d {
      %y = affine.load %b[%i] : memref<?xf32>
      vector.print %y : f32
    }
    memref.dealloc %b : memref<?xf32>
  }
  return
}

// The padding of %a would stay alive beside that of %c.
// CHECK-LABEL: @better_aligned
// CHECK:       %b = memref.alloc()
func.func @better_aligned() -> (!buffer, !buffer) {
  %a = memref.alloc() {alignment = 64} : !buffer
  call @use(%a) : (!buffer) -> ()
  %b = memref.alloc() : !buffer
  linalg.exp ins(%a : !buffer) outs(%b : !buffer)
  memref.dealloc %a : !buffer
  %c = memref.alloc() {alignment = 64} : !buffer
  call @use(%c) : (!buffer) -> ()
  return %b, %c : !buffer, !buffer
}

// CHECK-LABEL: @unreachable_copy
// CHECK:       memref.copy %a, %b
func.func @unreachable_copy(%x: f32) {
  %a = memref.alloc() : !buffer
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  cf.br ^exit
^dead:
  %b = memref.alloc() : !buffer
  memref.copy %a, %b : !buffer to !buffer
  cf.br ^exit
^exit:
  memref.dealloc %a : !buffer
  return
}

func.func @snapshot(%m: !buffer) -> !buffer {
  %c = bufferization.clone %m : !buffer to !buffer
  return %c : !buffer
}

// A clone may share the memory of its source, so nothing starts to write that.
// CHECK-LABEL: @cloned
// CHECK:       linalg.negf ins(%a : !buffer) outs(%b : !buffer)
// CHECK:       linalg.negf ins(%d : !buffer) outs(%e : !buffer)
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

// The same ops in another nesting are another guard.
// CHECK-LABEL: @guards_nested_differently
// CHECK:       scf.if %p
// CHECK:       memref.dealloc %a
// CHECK:       } else {
// CHECK:       memref.dealloc %a
func.func @guards_nested_differently(%p: i1, %c: i1, %d: i1, %a: !buffer, %x: f32, %i: index) {
  scf.if %p {
    scf.if %c {
      scf.if %d {
      }
    } else {
      memref.dealloc %a : !buffer
    }
  } else {
    scf.if %c {
      scf.if %d {
      } else {
      }
      memref.dealloc %a : !buffer
    }
    %t = memref.alloc() : !buffer
    memref.store %x, %t[%i] : !buffer
    memref.dealloc %t : !buffer
  }
  return
}
