// A wait for a group covers a task only if it is sure to follow the task's joining of that very group.
// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

!buffer = memref<4xf32>
func.func private @use(!buffer)
func.func private @tick()

// CHECK-LABEL: @wait_in_a_branch
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @wait_in_a_branch(%group: !async.group, %c: i1) {
  %a = memref.alloc() : !buffer
  %task = async.execute {
    func.call @use(%a) : (!buffer) -> ()
    async.yield
  }
  %rank = async.add_to_group %task, %group : !async.token
  scf.if %c {
    async.await_all %group
  }
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// The outer task may not have added the inner one yet.
// CHECK-LABEL: @joined_by_another_task
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @joined_by_another_task(%group: !async.group) {
  %a = memref.alloc() : !buffer
  %outer = async.execute {
    %inner = async.execute {
      func.call @use(%a) : (!buffer) -> ()
      async.yield
    }
    %rank = async.add_to_group %inner, %group : !async.token
    async.yield
  }
  async.await_all %group
  async.await %outer : !async.token
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @joined_in_an_unknown_region
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @joined_in_an_unknown_region(%group: !async.group) {
  %a = memref.alloc() : !buffer
  "acme.later"() ({
    %task = async.execute {
      "acme.use"(%a) : (!buffer) -> ()
      async.yield
    }
    %rank = async.add_to_group %task, %group : !async.token
    "acme.end"() : () -> ()
  }) : () -> ()
  async.await_all %group
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}

// Each turn has a group of its own, and only the last is waited for.
// CHECK-LABEL: @a_group_for_each_turn
// CHECK:       call @tick
// CHECK-NEXT:  memref.dealloc
func.func @a_group_for_each_turn(%n: index) {
  %a = memref.alloc() : !buffer
  cf.br ^turn
^turn:
  %group = async.create_group %n : !async.group
  %task = async.execute {
    func.call @use(%a) : (!buffer) -> ()
    async.yield
  }
  %rank = async.add_to_group %task, %group : !async.token
  %again = "acme.more"() : () -> i1
  cf.cond_br %again, ^turn, ^exit
^exit:
  async.await_all %group
  call @tick() : () -> ()
  memref.dealloc %a : !buffer
  return
}
