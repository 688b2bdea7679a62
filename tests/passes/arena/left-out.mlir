// Each buffer that stays on the heap, with the reason.
// RUN: ir-opt %s --split-input-file --plan-arena --explain --verify-diagnostics=only-expected | FileCheck %s
// CHECK-NOT: ir_opt.slot

!b = memref<16xf32>
func.func @alone(%n: index, %list: memref<!b>) -> !b {
  // expected-remark @+1 {{%returned stays out of the arena: it is returned}}
  %returned = memref.alloc() : !b
  // expected-remark @+1 {{its size has no bound}}
  %unbounded = memref.alloc(%n) : memref<?xf32>
  %ten = arith.constant 10 : index
  %least = arith.minsi %n, %ten : index
  %wraps = arith.muli %least, %ten : index
  // expected-remark @+1 {{its size has no bound}}
  %wrapped = memref.alloc(%wraps) : memref<?xf32>
  // expected-remark @+1 {{it escapes}}
  %stored = memref.alloc() : !b
  memref.store %stored, %list[] : memref<!b>
  // expected-remark @+1 {{a view cannot have its layout}}
  %strided = memref.alloc() : memref<4xf32, strided<[2]>>
  // expected-remark @+1 {{the size of its elements is not known}}
  %scalable = memref.alloc() : memref<vector<[4]xf32>>
  // expected-remark @+1 {{it does not come from the heap's own allocator}}
  %device = gpu.alloc () : !b
  // expected-remark @+1 {{an op that does more than that may free it}}
  %small = memref.alloc() : !b
  // expected-remark @+1 {{the op that allocates it does more than that}}
  %large = memref.realloc %small : !b to memref<32xf32>
  scf.forall (%i) in (4) {
    // expected-remark @+1 {{it is allocated in a region that may run beside other work}}
    %private = memref.alloc() : !b
    memref.dealloc %private : !b
  }
  return %returned : !b
}

// -----

!b = memref<16xf32>
func.func private @make() -> !b
func.func @with_others(%c: i1, %given: !b) {
  // expected-remark @+1 {{its free may also be for a buffer from elsewhere}}
  %a = memref.alloc() : !b
  %either = arith.select %c, %a, %given : !b
  memref.dealloc %either : !b
  %made = call @make() : () -> !b
  // expected-remark @+1 {{stays out of the arena}}
  %b = memref.alloc() : !b
  %any = arith.select %c, %b, %made : !b
  memref.dealloc %any : !b
  return
}

// -----

!b = memref<16xf32>
// If the loop does not run, the caller gets its own buffer back.
func.func @may_return_its_argument(%n: index, %in: !b) -> !b {
  %r = affine.for %i = 0 to %n iter_args(%old = %in) -> !b {
    // expected-remark @+1 {{it is returned}}
    %new = memref.alloc() : !b
    affine.yield %new : !b
  }
  return %r : !b
}

// -----

!b = memref<16xf32>
func.func @waited_for_after_the_loop(%n: index, %in: !b) {
  %group = async.create_group %n : !async.group
  affine.for %i = 0 to %n {
    // expected-remark @+1 {{work on it may outlast its scope}}
    %a = memref.alloc() : !b
    %token = async.execute {
      memref.copy %in, %a : !b to !b
      async.yield
    }
    %rank = async.add_to_group %token, %group : !async.token
  }
  async.await_all %group
  return
}

// -----

func.func @carried_at_another_address(%n: index, %in: memref<4xf32>) {
  %shift = arith.constant 16 : index
  %r = affine.for %i = 0 to %n iter_args(%old = %in) -> memref<4xf32> {
    // expected-remark @+1 {{an earlier turn's buffer may still be in use, and cannot be told from it}}
    %bytes = memref.alloc() : memref<32xi8>
    %new = memref.view %bytes[%shift][] : memref<32xi8> to memref<4xf32>
    memref.copy %old, %new : memref<4xf32> to memref<4xf32>
    affine.yield %new : memref<4xf32>
  }
  return
}

// -----

!b = memref<16xf32>
func.func @waited_for_after_a_loop_of_blocks(%n: index, %in: !b) {
  %group = async.create_group %n : !async.group
  cf.br ^turn
^turn:
  // expected-remark @+1 {{work on it may outlast its scope}}
  %a = memref.alloc() : !b
  %token = async.execute {
    memref.copy %in, %a : !b to !b
    memref.dealloc %a : !b
    async.yield
  }
  %rank = async.add_to_group %token, %group : !async.token
  %again = arith.cmpi ult, %rank, %n : index
  cf.cond_br %again, ^turn, ^done
^done:
  async.await_all %group
  return
}

// -----

!b = memref<16xf32>
// The caller may cast the base back to all 16 elements.
func.func @returns_a_part(%n: index) -> memref<f32> {
  %first = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    // expected-remark @+1 {{it is returned}}
    %new = memref.alloc() : !b
    memref.dealloc %old : !b
    affine.yield %new : !b
  }
  %parts:4 = memref.extract_strided_metadata %r : !b -> memref<f32>, index, index, index
  return %parts#0 : memref<f32>
}

// -----

!b = memref<16xf32>
func.func @starts_from_poison(%n: index, %out: !b) {
  %nothing = ub.poison : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %nothing) -> !b {
    // expected-remark @+1 {{an earlier turn's buffer may still be in use, and cannot be told from it}}
    %new = memref.alloc() : !b
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      memref.copy %old, %new : !b to !b
    }
    affine.yield %new : !b
  }
  return
}

// -----

!b = memref<16xf32>
func.func private @kernel(%x: !b, %y: !b) {
  %from, %to = memref.distinct_objects %x, %y : !b, !b
  memref.copy %from, %to : !b to !b
  return
}
func.func @distinct(%in: !b) {
  // expected-remark @+1 {{the program promises that it is an allocation of its own}}
  %a = memref.alloc() : !b
  %x, %y = memref.distinct_objects %a, %in : !b, !b
  // expected-remark @+1 {{the program promises that it is an allocation of its own}}
  %b = memref.alloc() : !b
  call @kernel(%in, %b) : (!b, !b) -> ()
  return
}

// -----

!b = memref<16xf32>
func.func @frees_its_result_on_failure(%n: index, %failed: i1) -> (!b, i1) {
  %first = memref.alloc() : !b
  %r = affine.for %i = 0 to %n iter_args(%old = %first) -> !b {
    // expected-remark @+1 {{it is returned}}
    %new = memref.alloc() : !b
    memref.dealloc %old : !b
    affine.yield %new : !b
  }
  scf.if %failed {
    memref.dealloc %r : !b
  }
  return %r, %failed : !b, i1
}
