// What holds a hoisted allocation back, each beside a case that moves.
// RUN: ir-opt %s --split-input-file --buffer-hoisting | FileCheck %s

// The caller may free the result, and the buffer would leak on the other path.
// CHECK-LABEL: @returned_to_a_caller
// CHECK-NEXT:  scf.if
func.func @returned_to_a_caller(%c: i1, %m: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  return %r : memref<4xf32>
}

// CHECK-LABEL: @returned_to_nobody
// CHECK-NEXT:  memref.alloc
func.func @returned_to_nobody(%c: i1, %m: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  return %r : memref<4xf32>
}

// CHECK-LABEL: @returned_beside_a_free
// CHECK-NEXT:  scf.if
func.func @returned_beside_a_free(%c: i1, %m: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  %other = call @returned_to_a_caller(%c, %m) : (i1, memref<4xf32>) -> memref<4xf32>
  %scratch = memref.alloc() : memref<4xf32>
  memref.dealloc %scratch : memref<4xf32>
  return %r : memref<4xf32>
}

// -----

// The module has no free, but external code may free what is stored.
// CHECK-LABEL: @stored_for_external_code
// CHECK-NEXT:  scf.if
func.func @stored_for_external_code(%c: i1, %m: memref<4xf32>, %box: memref<memref<4xf32>>) {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  memref.store %r, %box[] : memref<memref<4xf32>>
  call @external() : () -> ()
  return
}
func.func private @external()

// -----

// CHECK-LABEL: @stored_for_an_indirect_call
// CHECK-NEXT:  scf.if
func.func @stored_for_an_indirect_call(%c: i1, %m: memref<4xf32>, %box: memref<memref<4xf32>>, %f: () -> ()) {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  memref.store %r, %box[] : memref<memref<4xf32>>
  call_indirect %f() : () -> ()
  return
}

// -----

// CHECK-LABEL: @stored_for_nobody
// CHECK-NEXT:  memref.alloc
func.func @stored_for_nobody(%c: i1, %m: memref<4xf32>, %box: memref<memref<4xf32>>) {
  %r = scf.if %c -> memref<4xf32> {
    %a = memref.alloc() : memref<4xf32>
    scf.yield %a : memref<4xf32>
  } else {
    scf.yield %m : memref<4xf32>
  }
  memref.store %r, %box[] : memref<memref<4xf32>>
  return
}

// CHECK-LABEL: @shared_memory_below_a_barrier
// CHECK:       gpu.barrier
// CHECK-NEXT:  memref.alloc
func.func @shared_memory_below_a_barrier(%c: i1, %m: memref<4xf32, 3>) {
  %r = scf.if %c -> memref<4xf32, 3> {
    gpu.barrier
    %a = memref.alloc() : memref<4xf32, 3>
    scf.yield %a : memref<4xf32, 3>
  } else {
    scf.yield %m : memref<4xf32, 3>
  }
  return
}
