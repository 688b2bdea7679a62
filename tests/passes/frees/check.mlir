// Each fault, with its notes. One run reports them all, fails, and writes nothing.
// RUN: ir-opt %s --load-ops=%S/Inputs/check.toml --check-buffer-lifetimes --verify-diagnostics
// RUN: rm -f %t
// RUN: not ir-opt %s --load-ops=%S/Inputs/check.toml --check-buffer-lifetimes -o %t
// RUN: not ls %t

!b = memref<8xf32>
func.func private @use(!b)
func.func private @release(!b)
memref.global "private" @table : !b = uninitialized

func.func @use_of_a_view(%i: index) -> f32 {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  %v = memref.cast %a : !b to memref<?xf32>
  memref.dealloc %a : !b // expected-note {{freed here}}
  %x = memref.load %v[%i] : memref<?xf32> // expected-error {{use of %a after it is freed}}
  return %x : f32
}

func.func @double_free_on_one_path(%c: i1) {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  scf.if %c { // expected-note {{on a path through this branch}}
    memref.dealloc %a : !b // expected-note {{first freed here}}
  }
  memref.dealloc %a : !b // expected-error {{double free of %a}}
  return
}

func.func @use_of_a_select(%c: i1, %m: !b) {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  %s = arith.select %c, %a, %m : !b
  memref.dealloc %a : !b // expected-note {{freed here}}
  call @use(%s) : (!b) -> () // expected-error {{use of %a after it is freed}}
  return
}

func.func @freed_at_each_turn() {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  affine.for %i = 0 to 3 {
    // expected-note @+1 {{first freed here, in an earlier iteration}}
    memref.dealloc %a : !b // expected-error {{double free of %a}}
  }
  return
}

func.func @carried_after_its_free(%m: !b) {
  %r = affine.for %i = 0 to 2 iter_args(%old = %m) -> !b {
    // expected-note @+1 {{allocated here}}
    %new = memref.alloc() : !b // expected-note {{allocated here}}
    memref.copy %old, %new : !b to !b // expected-error {{use of %new after it is freed}}
    // expected-note @+1 {{freed here}}
    memref.dealloc %new : !b // expected-note {{freed here}}
    affine.yield %new : !b
  }
  call @use(%r) : (!b) -> () // expected-error {{use of %new after it is freed}}
  return
}

func.func @not_on_the_heap() {
  %s = memref.alloca() : !b // expected-note {{allocated here}}
  %g = memref.get_global @table : !b // expected-note {{the buffer comes from here}}
  memref.dealloc %s : !b // expected-error {{free of %s, which is on the stack}}
  memref.dealloc %g : !b // expected-error {{free of %g, which is a global}}
  return
}

func.func @wrong_results() -> (!b, !b) {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  %s = memref.alloca() : !b // expected-note {{allocated here}}
  memref.dealloc %a : !b // expected-note {{freed here}}
  // expected-error @+1 {{%s is returned, but is on the stack}}
  return %a, %s : !b, !b // expected-error {{%a is returned after it is freed}}
}

func.func @before_the_wait() {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  %t = async.execute { // expected-note {{the work starts here}}
    func.call @use(%a) : (!b) -> ()
    async.yield
  }
  memref.dealloc %a : !b // expected-error {{free of %a before the wait for asynchronous work that uses it}}
  async.await %t : !async.token
  return
}

func.func @leak_on_an_early_exit(%c: i1) {
  %a = memref.alloc() : !b // expected-warning {{%a is not freed on some path}}
  cf.cond_br %c, ^early, ^late // expected-note {{on a path through this branch}}
^early:
  return // expected-note {{still allocated here}}
^late:
  memref.dealloc %a : !b
  return
}

func.func @replace(%m: !b) -> !b {
  memref.dealloc %m : !b
  %new = memref.alloc() : !b
  return %new : !b
}

func.func @through_a_call() {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  // expected-note @+1 {{freed here}}
  %r = call @replace(%a) : (!b) -> !b // expected-warning {{%r is not freed on some path}}
  call @use(%a) : (!b) -> () // expected-error {{use of %a after it is freed}}
  return // expected-note {{still allocated here}}
}

func.func @declared() {
  %a = "acme.make"() : () -> !b // expected-note {{allocated here}}
  %w = "acme.window"(%a) : (!b) -> !b
  call @release(%a) : (!b) -> () // expected-note {{freed here}}
  call @use(%w) : (!b) -> () // expected-error {{use of %a after it is freed}}
  return
}

func.func @through_a_local_container() {
  %box = memref.alloca() : memref<!b>
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  memref.store %a, %box[] : memref<!b>
  memref.dealloc %a : !b // expected-note {{freed here}}
  %again = memref.load %box[] : memref<!b>
  call @use(%again) : (!b) -> () // expected-error {{use of %a after it is freed}}
  return
}

func.func @flag_that_is_wrong(%c: i1) {
  %a = memref.alloc() : !b // expected-note {{allocated here}}
  bufferization.dealloc (%a : !b) if (%c) // expected-note {{first freed here}}
  scf.if %c {
    memref.dealloc %a : !b // expected-error {{double free of %a}}
  } else {
    memref.dealloc %a : !b
  }
  return
}

// Which of the two it is cannot be told, but the fault is certain.
func.func @either_is_freed_twice(%n: index, %m: !b) { // expected-note {{the buffer is an argument here}}
  %r = affine.if affine_set<(d0) : (d0 >= 4)>(%n) -> !b {
    %a = memref.alloc() : !b
    affine.yield %a : !b
  } else {
    affine.yield %m : !b
  }
  memref.dealloc %r : !b // expected-note {{first freed here}}
  memref.dealloc %r : !b // expected-error {{double free of %m}}
  return
}
