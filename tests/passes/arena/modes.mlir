// RUN: ir-opt %s --plan-arena | FileCheck %s --check-prefixes=CHECK,ALLOCATE
// RUN: ir-opt %s --plan-arena=arena-mode=global | FileCheck %s --check-prefixes=CHECK,GLOBAL
// RUN: ir-opt %s --plan-arena=arena-mode=arg | FileCheck %s --check-prefixes=CHECK,ARG
// RUN: ir-opt %s --plan-arena --explain -o /dev/null 2>&1 | FileCheck %s --check-prefix=STEPS
// RUN: not ir-opt %s --plan-arena=arena-mode=stack 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: arena-mode of pass 'plan-arena' is allocate, global or arg, not 'stack'

// STEPS: remark: the arena of @outer takes 128 B, and at most 128 B of it is live at once
// STEPS: note: %a: live at 0-4; apart from %callee_arena, %callee_arena; 64 bytes at 0

!b = memref<16xf32>
// CHECK: func.func private @inner(%x: {{.*}}, %arena: memref<64xi8>)
// CHECK: %scratch = memref.view %arena
func.func private @inner(%x: !b) {
  %scratch = memref.alloc() : !b
  memref.copy %x, %scratch : !b to !b
  memref.dealloc %scratch : !b
  return
}

// GLOBAL: memref.global "private" @outer_arena : memref<128xi8> = uninitialized {alignment = 16 : i64}
// CHECK: func.func @outer
// ALLOCATE-NEXT: %arena = memref.alloc() {{.*}} memref<128xi8>
// GLOBAL-NEXT: %arena = memref.get_global @outer_arena
// ARG: cf.assert {{.*}} "the arena of @outer needs 128 bytes"
// ARG: cf.assert {{.*}} "the arena of @outer needs an alignment of 16"
// ARG: %a = memref.view %bytes
// CHECK: %callee_arena = memref.view %{{.*}}[%c64
// CHECK-NEXT: call @inner(%a, %callee_arena)
// CHECK: %callee_arena_0 = memref.view %{{.*}}[%c64
func.func @outer(%bytes: memref<?xi8>) {
  %a = memref.alloc() : !b
  call @inner(%a) : (!b) -> ()
  call @inner(%a) : (!b) -> ()
  memref.dealloc %a : !b
  return
}
