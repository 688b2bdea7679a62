// RUN: ir-opt %s --split-input-file --buffer-hoisting | FileCheck %s

!buffer = memref<4xf32>
// CHECK-LABEL: @diamond
// CHECK-NEXT: %a = memref.alloc
// CHECK-NEXT: cf.cond_br
// CHECK: ^make:
// CHECK-NEXT: %local = memref.alloc
func.func @diamond(%c: i1, %in: !buffer) -> !buffer {
  cf.cond_br %c, ^make, ^join(%in : !buffer)
^make:
  %a = memref.alloc() : !buffer
  %local = memref.alloc() : !buffer
  cf.br ^join(%a : !buffer)
^unreachable:
  %dead = memref.alloc() : !buffer
  cf.br ^join(%dead : !buffer)
^join(%b: !buffer):
  return %b : !buffer
}
// CHECK: ^unreachable:
// CHECK-NEXT: %dead = memref.alloc

// CHECK-LABEL: @stops_at_its_size
// CHECK: %size = memref.dim
// CHECK-NEXT: %a = memref.alloc
// CHECK-NEXT: scf.if
func.func @stops_at_its_size(%c: i1, %n: index, %in: memref<?xf32>) -> memref<?xf32> {
  %outer = scf.if %c -> memref<?xf32> {
    %size = memref.dim %in, %n : memref<?xf32>
    %inner = scf.if %c -> memref<?xf32> {
      %a = memref.alloc(%size) : memref<?xf32>
      scf.yield %a : memref<?xf32>
    } else {
      scf.yield %in : memref<?xf32>
    }
    scf.yield %inner : memref<?xf32>
  } else {
    scf.yield %in : memref<?xf32>
  }
  return %outer : memref<?xf32>
}

// It leaves its branch but not the loop, where the old and the new buffer would become one.
// CHECK-LABEL: @loop_of_blocks
// CHECK: ^head(%old
// CHECK-NEXT: %a = memref.alloc
func.func @loop_of_blocks(%c: i1, %in: !buffer) -> !buffer {
  cf.br ^body(%in : !buffer)
^body(%first: !buffer):
  cf.cond_br %c, ^head(%first : !buffer), ^other(%in : !buffer)
^head(%old: !buffer):
  cf.cond_br %c, ^make, ^exit(%old : !buffer)
^make:
  %a = memref.alloc() : !buffer
  memref.copy %old, %a : !buffer to !buffer
  cf.br ^head(%a : !buffer)
^other(%unchanged: !buffer):
  cf.br ^exit(%unchanged : !buffer)
^exit(%result: !buffer):
  return %result : !buffer
}

// -----

!buffer = memref<4xf32>
// One free serves whichever was allocated, so allocating both would leak one.
// CHECK-LABEL: @freed_after_the_join
// CHECK-NEXT: scf.if
// CHECK-NEXT: %a = memref.alloc
// CHECK: else
// CHECK-NEXT: %b = memref.alloc
func.func @freed_after_the_join(%c: i1) {
  %either = scf.if %c -> !buffer {
    %a = memref.alloc() : !buffer
    scf.yield %a : !buffer
  } else {
    %b = memref.alloc() : !buffer
    scf.yield %b : !buffer
  }
  memref.dealloc %either : !buffer
  return
}

// CHECK-LABEL: func.func @freed_by_the_caller
// CHECK-NEXT: scf.if
func.func @freed_by_the_caller(%c: i1) -> !buffer {
  %either = scf.if %c -> !buffer {
    %a = memref.alloc() : !buffer
    scf.yield %a : !buffer
  } else {
    %b = memref.alloc() : !buffer
    scf.yield %b : !buffer
  }
  return %either : !buffer
}

// CHECK-LABEL: @freed_through_memory
// CHECK-NEXT: scf.if
func.func @freed_through_memory(%c: i1, %cell: memref<!buffer>) {
  %either = scf.if %c -> !buffer {
    %a = memref.alloc() : !buffer
    scf.yield %a : !buffer
  } else {
    %b = func.call @freed_by_the_caller(%c) : (i1) -> !buffer
    scf.yield %b : !buffer
  }
  memref.store %either, %cell[] : memref<!buffer>
  %loaded = memref.load %cell[] : memref<!buffer>
  memref.dealloc %loaded : !buffer
  return
}
