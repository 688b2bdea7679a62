// RUN: ir-opt %s --split-input-file --plan-arena=arena-mode=global --verify-diagnostics | FileCheck %s

// expected-error @+1 {{@again may call itself, so its arena cannot be a global}}
func.func @again() {
  %a = memref.alloc() : memref<4xf32>
  call @again() : () -> ()
  memref.dealloc %a : memref<4xf32>
  return
}

// -----

// CHECK-LABEL: func.func @worker
// CHECK-NEXT: %arena = memref.alloc
// expected-warning @+1 {{@worker allocates its own arena: it may run beside itself}}
func.func @worker() {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}
func.func @threads() {
  scf.forall (%i) in (4) {
    func.call @worker() : () -> ()
  }
  return
}

// -----

// CHECK: func.func private @pointed_to() {
// CHECK-NEXT: %arena = memref.alloc
// expected-warning @+1 {{@pointed_to allocates its own arena}}
func.func private @pointed_to() {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}
func.func @pointer() -> (() -> ()) {
  %f = constant @pointed_to : () -> ()
  call @pointed_to() : () -> ()
  return %f : () -> ()
}

// -----

// CHECK: memref.get_global @f_arena_1
memref.global @f_arena : memref<4xf32>
func.func @f() {
  %a = memref.alloc() : memref<4xf32>
  return
}

// -----

// A call outside any function has no arena to lend.
// CHECK: func.func private @called_by_the_module() {
// expected-warning @+1 {{@called_by_the_module allocates its own arena}}
func.func private @called_by_the_module() {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}
func.func @caller() {
  call @called_by_the_module() : () -> ()
  return
}
func.call @called_by_the_module() : () -> ()

// -----

// A device runs its code many times at once, also that of a builtin module inside its own.
// CHECK: func.func @dispatch() {
// CHECK-NEXT: %arena = memref.alloc
"device.executable"() ({
  builtin.module {
    // expected-warning @+1 {{@dispatch allocates its own arena}}
    func.func @dispatch() {
      %a = memref.alloc() : memref<4xf32>
      memref.dealloc %a : memref<4xf32>
      return
    }
  }
}) : () -> ()

// -----

// An unknown op beside the functions may run its region on many threads.
// CHECK-LABEL: func.func @from_a_task
// CHECK-NEXT: memref.alloc
// expected-warning @+1 {{@from_a_task allocates its own arena: it may run beside itself}}
func.func @from_a_task() {
  %a = memref.alloc() : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}
"acme.task"() ({
  func.call @from_a_task() : () -> ()
}) : () -> ()
