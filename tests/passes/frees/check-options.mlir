// RUN: ir-opt %s --check-buffer-lifetimes -o /dev/null 2>&1 | FileCheck %s --check-prefix=WARN
// RUN: not ir-opt %s --check-buffer-lifetimes=leaks=error 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: ir-opt %s --check-buffer-lifetimes=leaks=ignore 2>&1 | FileCheck %s --check-prefix=IGNORE
// RUN: not ir-opt %s --check-buffer-lifetimes=leaks=maybe 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: ir-opt %s --check-buffer-lifetimes --explain --verify-diagnostics

// WARN:       warning: %a is not freed on some path
// WARN-NOT:   remark:
// ERROR:      error: %a is not freed on some path
// IGNORE-NOT: warning:
// IGNORE:     func.func @leaks
// BAD:        error: {{.*}}takes warn, error or ignore, not 'maybe'

!b = memref<8xf32>

func.func @leaks() {
  %a = memref.alloc() : !b // expected-warning {{is not freed}}
  return // expected-note {{still allocated here}}
}

func.func @stored(%box: memref<!b>) {
  %a = memref.alloc() : !b // expected-remark {{cannot decide whether %a is freed: it goes where}}
  memref.store %a, %box[] : memref<!b>
  return
}

func.func @related_conditions(%n: index, %m: !b) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %small = arith.cmpi slt, %n, %c4 : index
  %large = arith.cmpi sgt, %n, %c8 : index
  scf.if %small { memref.dealloc %m : !b }
  scf.if %large {
    memref.dealloc %m : !b // expected-remark {{cannot decide whether %m is freed only once}}
  }
  return
}
