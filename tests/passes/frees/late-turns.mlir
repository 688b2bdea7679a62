// What happens only in a later turn of a loop is found.
// RUN: ir-opt %s --split-input-file --load-ops=%S/Inputs/check.toml --check-buffer-lifetimes --verify-diagnostics -o /dev/null

!b = memref<4xf32>
func.func @sixth_in_a_ring(%n: index, %arg: !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{allocated here}}
  %s = memref.alloca() : !b
  // expected-note @below {{on a path through this branch}}
  %r:6 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %arg, %b = %arg, %c = %arg, %d = %arg, %e = %arg, %f = %s)
      -> (!b, !b, !b, !b, !b, !b) {
    scf.yield %b, %c, %d, %e, %f, %a : !b, !b, !b, !b, !b, !b
  }
  // expected-error @below {{free of %s, which is on the stack}}
  memref.dealloc %r#0 : !b
  return
}

// -----

// A function that is declared to leave buffers alone need not give the same answer twice.
func.func private @poll() -> i1
// expected-note @below {{the buffer is an argument here}}
func.func @after_a_turn(%arg: memref<4xf32>) {
  %true = arith.constant true
  %false = arith.constant false
  %ran = scf.while (%again = %false) : (i1) -> i1 {
    %more = func.call @poll() : () -> i1
    scf.condition(%more) %again : i1
  } do {
  ^bb0(%again: i1):
    scf.yield %true : i1
  }
  // expected-note @below {{first freed here}}
  memref.dealloc %arg : memref<4xf32>
  scf.if %ran {
    // expected-error @below {{double free of %arg}}
    memref.dealloc %arg : memref<4xf32>
  }
  return
}
