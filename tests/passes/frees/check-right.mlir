// Right programs get no diagnostic, and come out as they went in.
// RUN: ir-opt %s -o %t
// RUN: ir-opt %s --load-ops=%S/Inputs/check.toml --check-buffer-lifetimes=leaks=error | diff - %t

!b = memref<8xf32>
func.func private @use(!b)
func.func private @register(!b)
func.func private @more() -> i1

func.func @opposite_conditions(%i: index, %j: index) {
  %less = arith.cmpi slt, %i, %j : index
  %rest = arith.cmpi sle, %j, %i : index
  %a = memref.alloc() : !b
  scf.if %less { memref.dealloc %a : !b }
  scf.if %rest { memref.dealloc %a : !b }
  return
}

func.func @ownership_flag(%n: index, %m: !b) {
  %true = arith.constant true
  %false = arith.constant false
  %r:2 = affine.for %i = 0 to %n iter_args(%old = %m, %owned = %false) -> (!b, i1) {
    %new = memref.alloc() : !b
    memref.copy %old, %new : !b to !b
    scf.if %owned { memref.dealloc %old : !b }
    affine.yield %new, %true : !b, i1
  }
  scf.if %r#1 { memref.dealloc %r#0 : !b }
  return
}

func.func @retained(%c: i1) {
  %true = arith.constant true
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %s = arith.select %c, %a, %b : !b
  %owned = bufferization.dealloc (%a, %b : !b, !b) if (%true, %true) retain (%s : !b)
  call @use(%s) : (!b) -> ()
  bufferization.dealloc (%s : !b) if (%owned)
  return
}

func.func @compared(%c: i1, %m: !b) {
  %a = memref.alloc() : !b
  %s = arith.select %c, %a, %m : !b
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %q = memref.extract_aligned_pointer_as_index %s : !b -> index
  %differ = arith.cmpi ne, %p, %q : index
  scf.if %differ { memref.dealloc %a : !b }
  call @use(%s) : (!b) -> ()
  scf.if %c { memref.dealloc %s : !b }
  return
}

func.func @freed_in_the_last_turn() {
  %a = memref.alloc() : !b
  cf.br ^loop
^loop:
  call @use(%a) : (!b) -> ()
  %more = call @more() : () -> i1
  scf.if %more {} else { memref.dealloc %a : !b }
  cf.cond_br %more, ^loop, ^done
^done:
  return
}

func.func @after_the_wait() {
  %a = memref.alloc() : !b
  %t = async.execute {
    func.call @use(%a) : (!b) -> ()
    async.yield
  }
  async.await %t : !async.token
  memref.dealloc %a : !b
  return
}

func.func @kept_by_a_library() {
  %a = memref.alloc() : !b
  call @register(%a) : (!b) -> ()
  return
}

func.func @returned_in_a_container() -> memref<!b> {
  %box = memref.alloc() : memref<!b>
  %a = memref.alloc() : !b
  memref.store %a, %box[] : memref<!b>
  return %box : memref<!b>
}

func.func @free_in_disguise(%m: !b) {
  %same = "acme.unknown"(%m) : (!b) -> !b
  memref.dealloc %same : !b
  return
}

func.func @freed_by_a_callee() {
  %a = memref.alloc() : !b
  call @free_in_disguise(%a) : (!b) -> ()
  return
}
