// Hoisting and promotion never make a working program fail, even where mlir-opt's do.
// RUN: ir-opt %s --buffer-loop-hoisting | FileCheck %s --check-prefix=LOOP
// RUN: ir-opt %s --buffer-hoisting | FileCheck %s --check-prefix=BLOCK
// RUN: ir-opt %s --promote-buffers-to-stack | FileCheck %s --check-prefix=STACK

!buffer = memref<4xf32>

// LOOP-LABEL: @sizes
// LOOP:       %measured = memref.alloc
// LOOP-NEXT:  scf.for
// LOOP-NEXT:  %negative = memref.alloc
// LOOP-NEXT:  %huge = memref.alloc
// LOOP-NEXT:  %deep = memref.alloca
// LOOP:       %certain = memref.alloc
// LOOP-NEXT:  affine.for
func.func @sizes(%length: index, %m: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %rest = arith.subi %length, %c8 : index
  %size = memref.dim %m, %c0 : memref<?xf32>
  scf.for %i = %c0 to %rest step %c8 {
    %negative = memref.alloc(%rest) : memref<?xf32>
    %huge = memref.alloc() : memref<1000000000000xf32>
    %deep = memref.alloca() : memref<4000000xf32>
    %measured = memref.alloc(%size) : memref<?xf32>
  }
  affine.for %i = 0 to 4 {
    %certain = memref.alloc(%rest) : memref<?xf32>
  }
  return
}

// BLOCK-LABEL: @guarded_size
// BLOCK-NEXT:  scf.if
// BLOCK-NEXT:  memref.alloc
func.func @guarded_size(%is_sane: i1, %n: index, %m: memref<?xf32>) -> memref<?xf32> {
  %r = scf.if %is_sane -> memref<?xf32> {
    %a = memref.alloc(%n) : memref<?xf32>
    scf.yield %a : memref<?xf32>
  } else {
    scf.yield %m : memref<?xf32>
  }
  return %r : memref<?xf32>
}

// ^head dominates all the aliases, but runs at every turn.
// BLOCK-LABEL: @never_into_a_loop
// BLOCK-NEXT:  memref.alloc
// BLOCK-NEXT:  cf.br ^head
func.func @never_into_a_loop(%done: i1, %found: i1, %m: !buffer) -> !buffer {
  cf.br ^head
^head:
  cf.cond_br %done, ^exit, ^body
^body:
  cf.cond_br %found, ^join(%m : !buffer), ^head
^exit:
  %a = memref.alloc() : !buffer
  cf.br ^join(%a : !buffer)
^join(%r: !buffer):
  return %r : !buffer
}

// STACK-LABEL: @affine_symbol
// STACK:       memref.alloc()
func.func @affine_symbol(%c: i1) {
  %c0 = arith.constant 0 : index
  scf.if %c {
    %a = memref.alloc() : !buffer
    %n = memref.dim %a, %c0 : !buffer
    affine.for %i = 0 to %n {
    }
  }
  return
}

// STACK-LABEL: @ping
// STACK-NEXT:  memref.alloc()
func.func @ping() {
  %a = memref.alloc() : !buffer
  call @pong() : () -> ()
  return
}
func.func @pong() {
  call @ping() : () -> ()
  return
}

// STACK-LABEL: @calls_a_recursion
// STACK-NEXT:  memref.alloca()
func.func @calls_a_recursion() {
  %a = memref.alloc() : !buffer
  call @pong() : () -> ()
  return
}

// STACK-LABEL: @called_back
// STACK-NEXT:  memref.alloc()
func.func private @later(() -> ())
func.func @called_back() {
  %a = memref.alloc() : !buffer
  %self = func.constant @called_back : () -> ()
  call @later(%self) : (() -> ()) -> ()
  return
}
