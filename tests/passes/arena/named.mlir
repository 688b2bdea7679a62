// A function that is named other than as a callee may be reached with its old signature, and at any time.
// RUN: ir-opt %s --plan-arena | FileCheck %s
// RUN: ir-opt %s --plan-arena=arena-mode=global --verify-diagnostics | FileCheck %s

!b = memref<4xf32>
func.func private @register()

// CHECK: func.func private @"caf\C3\A9"()
// expected-warning @below {{allocates its own arena}}
func.func private @"caf\C3\A9"() {
  %a = memref.alloc() : !b
  memref.dealloc %a : !b
  return
}

// CHECK: func.func private @on_a_call()
// expected-warning @below {{allocates its own arena}}
func.func private @on_a_call() {
  %a = memref.alloc() : !b
  memref.dealloc %a : !b
  return
}

// CHECK: func.func private @on_its_own_call()
// expected-warning @below {{allocates its own arena}}
func.func private @on_its_own_call() {
  %a = memref.alloc() : !b
  memref.dealloc %a : !b
  return
}

// CHECK: func.func private @"only \22called\22"(%arena: memref<16xi8>)
func.func private @"only \22called\22"() {
  %a = memref.alloc() : !b
  memref.dealloc %a : !b
  return
}

func.func @caller() attributes {acme.table = [@"caf\C3\A9"]} {
  call @"caf\C3\A9"() : () -> ()
  call @on_a_call() : () -> ()
  call @register() {acme.callback = @on_a_call} : () -> ()
  call @on_its_own_call() {acme.at_exit = @on_its_own_call} : () -> ()
  call @"only \22called\22"() : () -> ()
  return
}
