// Each stage of --minimize-peak-memory says what it did.
// RUN: ir-opt %s --explain --resolve-buffer-sizes 2>&1 > %t | FileCheck %s --check-prefix=SIZES
// RUN: ir-opt %s --explain --hand-over-loop-buffers 2>&1 > %t | FileCheck %s --check-prefix=HAND-OVER
// RUN: ir-opt %s --explain --sink-into-loops 2>&1 > %t | FileCheck %s --check-prefix=SCRATCH
// RUN: ir-opt %s --explain --rematerialize-fills 2>&1 > %t | FileCheck %s --check-prefix=REFILL
// RUN: ir-opt %s --explain --split-buffer-lifetimes 2>&1 > %t | FileCheck %s --check-prefix=SPLIT
// RUN: ir-opt %s --explain --reuse-buffers-in-place 2>&1 > %t | FileCheck %s --check-prefix=IN-PLACE
// RUN: ir-opt %s --explain --sink-allocations 2>&1 > %t | FileCheck %s --check-prefix=SINK
// RUN: ir-opt %s --explain --fold-producers 2>&1 > %t | FileCheck %s --check-prefix=FOLD
// RUN: ir-opt %s --explain --fuse-elementwise 2>&1 > %t | FileCheck %s --check-prefix=FUSE
// RUN: ir-opt %s --explain --forward-copies 2>&1 > %t | FileCheck %s --check-prefix=FORWARD
// RUN: ir-opt %s --explain --reorder-ops 2>&1 > %t | FileCheck %s --check-prefix=REORDER
// RUN: ir-opt %s --explain --share-buffers 2>&1 > %t | FileCheck %s --check-prefix=SHARE

!row = memref<8xf32>
func.func private @use(!row)

// SIZES: remark: this size is known without %measured
func.func @size(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %measured = memref.alloc(%n) : memref<?xf32>
  %size = memref.dim %measured, %c0 : memref<?xf32>
  memref.dealloc %measured : memref<?xf32>
  return %size : index
}

// HAND-OVER: remark: this loop takes over the buffers that it starts from
func.func @carried(%x: !row, %n: index) {
  %true = arith.constant true
  %false = arith.constant false
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : !row
  memref.copy %x, %first : !row to !row
  %last, %owns_last = scf.for %t = %c0 to %n step %c1 iter_args(%v = %first, %owns = %false) -> (!row, i1) {
    %next = memref.alloc() : !row
    linalg.exp ins(%v : !row) outs(%next : !row)
    scf.if %owns {
      memref.dealloc %v : !row
    }
    scf.yield %next, %true : !row, i1
  }
  memref.copy %last, %x : !row to !row
  memref.dealloc %first : !row
  scf.if %owns_last {
    memref.dealloc %last : !row
  }
  return
}

// SCRATCH: remark: %early is allocated inside the loop that uses it
func.func @scratch(%x: !row) {
  %early = memref.alloc() : !row
  %late = memref.alloc() : !row
  affine.for %t = 0 to 4 {
    linalg.exp ins(%x : !row) outs(%early : !row)
    func.call @use(%early) : (!row) -> ()
    linalg.log ins(%x : !row) outs(%late : !row)
    func.call @use(%late) : (!row) -> ()
  }
  memref.dealloc %early : !row
  memref.dealloc %late : !row
  return
}

// REFILL: remark: this copy of %template becomes a fill
// REFILL: remark: %template is filled later, where it is first read
// SINK:   remark: %sum is allocated later, where it is first needed
func.func @template(%v: f32, %x: !row) -> !row {
  %sum = memref.alloc() : !row
  %template = memref.alloc() : !row
  linalg.fill ins(%v : f32) outs(%template : !row)
  memref.copy %template, %x : !row to !row
  linalg.add ins(%template, %x : !row, !row) outs(%sum : !row)
  memref.dealloc %template : !row
  return %sum : !row
}

// SPLIT: remark: %twice is split into 2 lives
func.func @lives(%x: !row) {
  %twice = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%twice : !row)
  call @use(%twice) : (!row) -> ()
  linalg.log ins(%x : !row) outs(%twice : !row)
  call @use(%twice) : (!row) -> ()
  memref.dealloc %twice : !row
  return
}

// IN-PLACE: remark: writes %outer over %inner, which dies here
// FOLD:     remark: folded into the ops that read %copy, which is no longer made
// FORWARD:  remark: this copy goes: %outer is read in its place
// SHARE:    remark: %inner is kept for this allocation
func.func @chain(%x: !row) {
  %inner = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%inner : !row)
  %outer = memref.alloc() : !row
  linalg.log ins(%inner : !row) outs(%outer : !row)
  memref.dealloc %inner : !row
  %copy = memref.alloc() : !row
  memref.copy %outer, %copy : !row to !row
  memref.dealloc %outer : !row
  linalg.negf ins(%copy : !row) outs(%x : !row)
  memref.dealloc %copy : !row
  return
}

// FUSE: remark: fused into the op that reads %between
func.func @pair(%x: !row {llvm.noalias}, %out: !row) {
  %between = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%between : !row)
  linalg.log ins(%between : !row) outs(%out : !row)
  memref.dealloc %between : !row
  return
}

// REORDER: remark: the ops around this one are reordered, which saves 32 bytes
func.func @branches(%x: !row {llvm.noalias}, %out: !row {llvm.noalias}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %b = memref.alloc() : !row
  linalg.log ins(%x : !row) outs(%b : !row)
  linalg.add ins(%a, %out : !row, !row) outs(%out : !row)
  memref.dealloc %a : !row
  linalg.add ins(%b, %out : !row, !row) outs(%out : !row)
  memref.dealloc %b : !row
  return
}
