// Frees wait for other threads and streams, and for whatever an unknown op may hold.
// RUN: ir-opt %s --load-ops %S/Inputs/pool.toml --insert-deallocations --verify-diagnostics > %t
// RUN: FileCheck %s --input-file=%t
// RUN: FileCheck %s --input-file=%t --check-prefix=TOTAL
// RUN: ir-opt %t --load-ops %S/Inputs/pool.toml --insert-deallocations --check-buffer-lifetimes=leaks=ignore | diff - %t

// TOTAL-COUNT-11: dealloc %
// TOTAL-NOT: dealloc %

!b = memref<4xf32>
func.func private @use(!b)

// CHECK-LABEL: @async(
// CHECK:       memref.copy
// CHECK-NEXT:  memref.dealloc %inner
// CHECK:       async.await %token
// CHECK-NEXT:  memref.dealloc %a
func.func @async() {
  %a = memref.alloc() : !b
  %token = async.execute {
    %inner = memref.alloc() : !b
    memref.copy %a, %inner : !b to !b
    async.yield
  }
  async.await %token : !async.token
  // expected-note @below {{here}}
  %token2, %value = async.execute -> !async.value<!b> {
    // expected-warning @below {{gets no free: it goes on by a way}}
    %made = memref.alloc() : !b
    async.yield %made : !b
  }
  %got = async.await %value : !async.value<!b>
  func.call @use(%got) : (!b) -> ()
  return
}

// CHECK-LABEL: @streams(
// CHECK:       gpu.wait [%t2]
// CHECK-NEXT:  gpu.dealloc %d
func.func @streams(%host: !b) {
  %t0 = gpu.wait async
  %d, %t1 = gpu.alloc async [%t0] () : !b
  %t2 = gpu.memcpy async [%t1] %d, %host : !b, !b
  gpu.wait [%t2]
  return
}

// CHECK-LABEL: @workgroup(
// CHECK:       gpu.barrier
// CHECK-NEXT:  memref.dealloc %shared
func.func @workgroup(%x: f32, %i: index) {
  %shared = memref.alloc() : memref<4xf32, #gpu.address_space<workgroup>>
  memref.store %x, %shared[%i] : memref<4xf32, #gpu.address_space<workgroup>>
  gpu.barrier
  return
}

// CHECK-LABEL: @unknown(
// CHECK:       "acme.use"
// CHECK-NEXT:  "memref.dealloc"(%inner)
// CHECK-NEXT:  "acme.end"
// CHECK-NEXT:  })
// CHECK-NEXT:  memref.dealloc %a
// CHECK:       call @use(%x)
// CHECK-NEXT:  memref.dealloc %j
// CHECK:       ^two:
// CHECK-NEXT:  memref.dealloc %j
func.func @unknown(%p: i1) {
  %a = memref.alloc() : !b
  %handle = "acme.wrap"(%a) : (!b) -> !acme.handle
  "acme.region"() ({
    %inner = memref.alloc() : !b
    "acme.use"(%handle, %inner) : (!acme.handle, !b) -> ()
    "acme.end"() : () -> ()
  }) : () -> ()
  // expected-note @below {{here}}
  %r = "acme.region"() ({
    // expected-warning @below {{gets no free: it goes on by a way}}
    %out = memref.alloc() : !b
    "acme.yield"(%out) : (!b) -> ()
  }) : () -> !b
  %j = memref.alloc() : !b
  "acme.jump"(%j)[^one, ^two] : (!b) -> ()
^one(%x: !b):
  func.call @use(%x) : (!b) -> ()
  return
^two:
  return
}

// CHECK-LABEL: @parallel(
// CHECK:       memref.copy
// CHECK-NEXT:  memref.dealloc %t
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.dealloc %a
// CHECK:       scf.forall
// CHECK:       memref.dealloc %t
// CHECK:       memref.alloca_scope.return
// CHECK-NEXT:  }
// CHECK-NEXT:  memref.dealloc %s
func.func @parallel(%n: index, %arg: !b) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : !b
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    %t = memref.alloc() : !b
    memref.copy %a, %t : !b to !b
  }
  scf.forall (%i) in (4) {
    %t = memref.alloc() : !b
  }
  %s = memref.alloca_scope -> !b {
    %u = memref.alloc() : !b
    memref.alloca_scope.return %u : !b
  }
  return
}

// CHECK-LABEL: @escapes(
// CHECK:       memref.store
// CHECK-NEXT:  return
func.func @escapes(%cell: memref<!b>) {
  // expected-warning @below {{gets no free: it escapes}}
  %a = memref.alloc() : !b
  // expected-note @below {{here}}
  memref.store %a, %cell[] : memref<!b>
  return
}

// CHECK-LABEL: @declared(
// CHECK:       call @use(%a)
// CHECK-NEXT:  "pool.give_back"(%a)
func.func @declared() {
  %a = "pool.take"() : () -> !b
  func.call @use(%a) : (!b) -> ()
  return
}

// CHECK-LABEL: @no_way_to_free(
// CHECK-NEXT:  "pool.take_for_good"
// CHECK-NEXT:  return
func.func @no_way_to_free() {
  // expected-warning @below {{gets no free: no op is declared}}
  %a = "pool.take_for_good"() : () -> !b
  return
}
