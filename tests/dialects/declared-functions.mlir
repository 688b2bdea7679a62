// Every pass, and the report, sees what a function is declared to do.
// RUN: ir-opt %s --load-ops=%S/Inputs/functions.toml --minimize-peak-memory | FileCheck %s --check-prefix=MEMORY
// RUN: ir-opt %s --load-ops=%S/Inputs/functions.toml --buffer-hoisting | FileCheck %s --check-prefix=HOIST
// RUN: ir-opt %s --load-ops=%S/Inputs/functions.toml --memory-report 2>&1 > %t | FileCheck %s --check-prefix=REPORT

!buffer = memref<8xf32>
func.func private @window(!buffer) -> !buffer
func.func private @release(!buffer)

// MEMORY-LABEL: @read_through_a_declared_view
// MEMORY:       call @window(%a)
// MEMORY-NEXT:  linalg.fill ins(%y : f32) outs(%a
// MEMORY-NEXT:  call @read
// MEMORY-NEXT:  memref.dealloc %a
func.func @read_through_a_declared_view(%x: f32, %y: f32, %i: index) {
  %a = memref.alloc() : !buffer
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  %v = call @window(%a) : (!buffer) -> !buffer
  linalg.fill ins(%y : f32) outs(%a : !buffer)
  call @read(%v) : (!buffer) -> ()
  call @use(%i) : (index) -> ()
  memref.dealloc %a : !buffer
  return
}
func.func private @read(!buffer)
func.func private @use(index)

// A call may do anything besides, so it never moves.
// MEMORY-LABEL: @freed_by_a_call
// MEMORY:       call @use
// MEMORY:       call @release
func.func @freed_by_a_call(%i: index) {
  %a = memref.alloc() : !buffer
  call @use(%i) : (index) -> ()
  call @release(%a) : (!buffer) -> ()
  return
}

// HOIST-LABEL: @stays_with_its_free
// HOIST-NEXT:  scf.if
func.func @stays_with_its_free(%c: i1, %m: !buffer) {
  %r = scf.if %c -> !buffer {
    %a = memref.alloc() : !buffer
    scf.yield %a : !buffer
  } else {
    scf.yield %m : !buffer
  }
  call @release(%r) : (!buffer) -> ()
  return
}

func.func @pooled() -> !buffer {
  %scratch = memref.alloc() : memref<1000xf32>
  memref.dealloc %scratch : memref<1000xf32>
  %a = memref.alloc() : !buffer
  return %a : !buffer
}

// REPORT-LABEL: @declaration_beats_body
// REPORT-NEXT:  peak 32 B
func.func @declaration_beats_body() -> !buffer {
  %a = call @pooled() : () -> !buffer
  return %a : !buffer
}
