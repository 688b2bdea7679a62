// A fault on a path that no run takes is no fault.
// RUN: ir-opt %s --check-buffer-lifetimes --verify-diagnostics -o %t

!b = memref<4xi32>

func.func @asserted(%c: i1) {
  %a = memref.alloc() : !b
  scf.if %c {
  } else {
    memref.dealloc %a : !b
  }
  cf.assert %c, "gave up"
  memref.dealloc %a : !b
  return
}

func.func @asserted_the_other_way(%c: i1) {
  // expected-note @below {{allocated here}}
  %a = memref.alloc() : !b
  scf.if %c {
    // expected-note @below {{first freed here}}
    memref.dealloc %a : !b
  }
  // expected-note @-4 {{on a path through this branch}}
  cf.assert %c, "gave up"
  // expected-error @below {{double free of %a}}
  memref.dealloc %a : !b
  return
}

func.func @at_least_one_turn(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %most = arith.maxsi %m, %c1 : index
  %next = arith.addi %n, %c1 : index
  %stack = memref.alloca() : !b
  %a = memref.alloc() : !b
  %r = scf.for %i = %c0 to %most step %c1 iter_args(%x = %stack) -> !b {
    scf.yield %a : !b
  }
  %s = scf.for %i = %n to %next step %c1 iter_args(%x = %stack) -> !b {
    scf.yield %r : !b
  }
  memref.dealloc %s : !b
  return
}

func.func @remainder(%n: index) {
  %c2 = arith.constant 2 : index
  %parity = arith.remui %n, %c2 : index
  %a = memref.alloc() : !b
  %never = arith.cmpi eq, %parity, %c2 : index
  scf.if %never {
    memref.dealloc %a : !b
  }
  memref.dealloc %a : !b
  return
}

func.func @local_variable() {
  %one = arith.constant 1 : i32
  %variable = memref.alloca() : memref<i32>
  memref.store %one, %variable[] : memref<i32>
  %a = memref.alloc() : !b
  %x = memref.load %variable[] : memref<i32>
  %never = arith.cmpi ne, %x, %one : i32
  scf.if %never {
    memref.dealloc %a : !b
  }
  memref.dealloc %a : !b
  return
}

func.func @static_size(%m: !b) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %m, %c0 : !b
  %a = memref.alloc() : !b
  %never = arith.cmpi eq, %size, %c0 : index
  scf.if %never {
    memref.dealloc %a : !b
  }
  memref.dealloc %a : !b
  return
}

func.func @not_in_first_turn() {
  %stack = memref.alloca() : !b
  %r = affine.for %i = 0 to 100 iter_args(%x = %stack) -> !b {
    %a = memref.alloc() : !b
    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      memref.dealloc %x : !b
    }
    affine.yield %a : !b
  }
  memref.dealloc %r : !b
  return
}

func.func @only_in_first_turn(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !b
  cf.br ^head(%c0 : index)
^head(%i: index):
  %next = arith.addi %i, %c1 : index
  cf.br ^body
^body:
  %is_first = arith.cmpi eq, %i, %c0 : index
  cf.cond_br %is_first, ^free, ^latch
^free:
  memref.dealloc %a : !b
  cf.br ^latch
^latch:
  %goes_on = arith.cmpi slt, %next, %n : index
  cf.cond_br %goes_on, ^head(%next : index), ^exit
^exit:
  return
}

func.func @in_whichever_turn(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{allocated here}}
  %stack = memref.alloca() : !b
  scf.for %i = %c0 to %n step %c1 {
    %is_second = arith.cmpi eq, %i, %c1 : index
    scf.if %is_second {
      // expected-error @below {{which is on the stack}}
      memref.dealloc %stack : !b
    }
  }
  return
}
