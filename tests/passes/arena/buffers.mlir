// Which buffers share bytes, and how large and how aligned their slots are.
// RUN: ir-opt %s --split-input-file --plan-arena --check-buffer-lifetimes=leaks=error -o %t
// RUN: FileCheck %s < %t
// RUN: grep -E "memref.alloc|dealloc|clone" %t | not grep -v %%arena
// A second run changes nothing.
// RUN: ir-opt %t --split-input-file --plan-arena | diff %t -

!b = memref<16xf32>
// CHECK-LABEL: @a_dead_buffer_gives_way_before_its_free
// CHECK: %arena = memref.alloc() {alignment = 16 : i64} : memref<128xi8>
// CHECK: %a = memref.view %arena[%c0]
// CHECK: %b = memref.view %arena[%c64]
// CHECK: %c = memref.view %arena[%c0_0]
// CHECK: memref.dealloc %arena
func.func @a_dead_buffer_gives_way_before_its_free(%in: !b, %out: !b) {
  %a = memref.alloc() : !b
  memref.copy %in, %a : !b to !b
  %b = memref.alloc() : !b
  memref.copy %a, %b : !b to !b
  memref.copy %b, %out : !b to !b
  %c = bufferization.clone %b : !b to !b
  memref.copy %c, %in : !b to !b
  memref.dealloc %a : !b
  memref.dealloc %b : !b
  memref.dealloc %c : !b
  return
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @exclusive_branches
// CHECK: memref.alloc() {{.*}} memref<64xi8>
// CHECK: memref.dealloc %arena
func.func @exclusive_branches(%c: i1, %out: !b) {
  %r = scf.if %c -> !b {
    %a = memref.alloc() : !b
    scf.yield %a : !b
  } else {
    %b = memref.alloc() : !b
    scf.yield %b : !b
  }
  memref.copy %r, %out : !b to !b
  memref.dealloc %r : !b
  return
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @live_round_a_loop_of_blocks
// CHECK: memref.alloc() {{.*}} memref<128xi8>
// CHECK: ^exit:
// CHECK-NEXT: memref.dealloc %arena
func.func @live_round_a_loop_of_blocks(%c: i1, %out: !b) {
  %a = memref.alloc() : !b
  cf.br ^loop
^loop:
  memref.copy %a, %out : !b to !b
  %b = memref.alloc() : !b
  memref.copy %out, %b : !b to !b
  memref.dealloc %b : !b
  cf.cond_br %c, ^loop, ^exit
^exit:
  memref.dealloc %a : !b
  return
}

// -----

!b = memref<16xf32>
// CHECK-LABEL: @in_use_until_the_wait
// CHECK: memref.alloc() {{.*}} memref<128xi8>
// CHECK: memref.dealloc %arena
func.func @in_use_until_the_wait(%in: !b) {
  %a = memref.alloc() : !b
  %token = async.execute {
    memref.copy %in, %a : !b to !b
    async.yield
  }
  %b = memref.alloc() : !b
  memref.copy %in, %b : !b to !b
  memref.dealloc %b : !b
  async.await %token : !async.token
  memref.dealloc %a : !b
  return
}

// -----

// CHECK-LABEL: @compared_addresses_differ
// CHECK: memref.alloc() {{.*}} memref<17xi8>
// CHECK: memref.dealloc %arena
func.func @compared_addresses_differ() -> index {
  %a = memref.alloc() : memref<0xf32>
  %x = memref.extract_aligned_pointer_as_index %a : memref<0xf32> -> index
  %b = memref.alloc() : memref<0xf32>
  %y = memref.extract_aligned_pointer_as_index %b : memref<0xf32> -> index
  %same = arith.cmpi eq, %x, %y : index
  %number = arith.index_castui %same : i1 to index
  return %number : index
}

// -----

// CHECK-LABEL: @elements
// CHECK: memref.alloc() {alignment = 64 : i64}
// CHECK: %bits = memref.view {{.*}} {ir_opt.slot = 100 : i64}
// CHECK: %wide = memref.view {{.*}} {ir_opt.slot = 32 : i64}
// CHECK: %sizes = memref.view {{.*}} {ir_opt.slot = 24 : i64}
// CHECK: %vectors = memref.view %arena[%c{{(0|64|128|192)}}][] {ir_opt.slot = 64 : i64}
// CHECK: memref.dealloc %arena
func.func @elements() {
  %bits = memref.alloc() : memref<100xi1>
  %wide = memref.alloc() : memref<2xf80>
  %sizes = memref.alloc() : memref<3xindex>
  %vectors = memref.alloc() : memref<vector<15xf32>>
  "test.use"(%bits, %wide, %sizes, %vectors)
    : (memref<100xi1>, memref<2xf80>, memref<3xindex>, memref<vector<15xf32>>) -> ()
  return
}

// -----

// CHECK-LABEL: @one_arena_for_each_space
// CHECK: memref.alloc() {alignment = 256 : i64} : memref<16xi8>
// CHECK: memref.alloc() {alignment = 16 : i64} : memref<32xi8, 1>
// CHECK-COUNT-2: memref.dealloc %arena
func.func @one_arena_for_each_space() {
  %a = memref.alloc() {alignment = 256} : memref<4xf32>
  %b = memref.alloc() : memref<8xf32, 1>
  return
}

// -----

// CHECK-LABEL: @bounded_sizes
// CHECK: memref.alloc()
// CHECK: %a = memref.view %arena[%{{.*}}][%least] {ir_opt.slot = 40 : i64}
// CHECK: %b = memref.view {{.*}}[%tile, %i] {ir_opt.slot = 288 : i64}
// CHECK: %c = memref.view {{.*}} {ir_opt.slot = 40 : i64}
// CHECK-NEXT: memref.copy %a, %c
// CHECK: memref.dealloc %arena
func.func @bounded_sizes(%n: index) {
  %ten = arith.constant 10 : index
  %least = arith.minsi %n, %ten : index
  %a = memref.alloc(%least) : memref<?xf32>
  affine.for %i = 0 to 10 {
    %tile = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %b = memref.alloc(%tile, %i) : memref<?x?xf32>
    memref.dealloc %b : memref<?x?xf32>
  }
  %c = bufferization.clone %a : memref<?xf32> to memref<?xf32>
  return
}
