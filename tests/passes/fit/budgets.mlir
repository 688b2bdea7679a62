// What fits is only minimized. This takes 16640 bytes.
// RUN: ir-opt %s --minimize-peak-memory -o %t.minimized
// RUN: ir-opt %s --fit-memory=budget=4MiB | diff - %t.minimized
// RUN: ir-opt %s --fit-memory=budget=4MB | diff - %t.minimized
// RUN: ir-opt %s --fit-memory=budget=512k | diff - %t.minimized
// RUN: ir-opt %s --fit-memory="budget=1.5 GiB" | diff - %t.minimized
// RUN: ir-opt %s --fit-memory=budget=16640 | diff - %t.minimized
// RUN: ir-opt %s --fit-memory=budget=16.5k | diff - %t.minimized

// Just below that, two slices are enough. A kB has 1000 bytes.
// RUN: ir-opt %s --fit-memory=budget=16639 | FileCheck %s --check-prefix=HALVES
// RUN: ir-opt %s --fit-memory=budget=16.5kB | FileCheck %s --check-prefix=HALVES
// HALVES: scf.for %{{.*}} = %c0 to %c2

// RUN: not ir-opt %s --fit-memory=budget=4XB 2>&1 | FileCheck %s --check-prefix=NO-SIZE
// RUN: not ir-opt %s --fit-memory=budget=-1 2>&1 | FileCheck %s --check-prefix=NO-SIZE
// RUN: not ir-opt %s --fit-memory=budget=MiB 2>&1 | FileCheck %s --check-prefix=NO-SIZE
// NO-SIZE: error: option 'budget' of pass 'fit-memory' takes a size such as 4MiB

// RUN: not ir-opt %s --fit-memory=max-extra-work=-1 2>&1 | FileCheck %s --check-prefix=NO-SHARE
// NO-SHARE: error: option 'max-extra-work' of pass 'fit-memory' takes a percentage of 0 or more

// A budget that cannot be met leaves the output file as it was.
// RUN: cp %s %t.out
// RUN: not ir-opt %s --fit-memory=budget=100 -o %t.out 2>&1 | FileCheck %s --check-prefix=UNMET
// RUN: diff %s %t.out
// UNMET:      error: @rows does not fit in 100 B: the lowest peak reached is 260 B
// UNMET-NEXT: linalg.reduce
// UNMET:      note: %sums holds 256 B: it is a result of the function

// RUN: ir-opt %s --fit-memory=budget=4.5KiB --explain 2>&1 | FileCheck %s --check-prefix=EXPLAIN
// EXPLAIN: remark: this op and 3 before it run in 4 slices of 16, which saves 12.00 KiB for no more arithmetic

// RUN: ir-opt %s --fit-memory=budget=4.5KiB --mlir-print-debuginfo | FileCheck %s --check-prefix=PLACES
// PLACES:      memref.alloc() : memref<16x64xf32> loc("hidden")
// PLACES-NEXT: scf.for
// PLACES-NEXT:   linalg.fill {{.*}} loc("clear")
// PLACES:        memref.subview %x{{.*}} loc("dense")
// PLACES-NEXT:   linalg.matmul {{.*}} loc("dense")
// PLACES:        linalg.reduce {{.*}} loc("sum")
// PLACES-NEXT: } loc("sum")

!square = memref<64x64xf32>

func.func @rows(%x: memref<64x8xf32>, %w: memref<8x64xf32>) -> memref<64xf32> {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : !square loc("hidden")
  linalg.fill ins(%zero : f32) outs(%t : !square) loc("clear")
  linalg.matmul ins(%x, %w : memref<64x8xf32>, memref<8x64xf32>) outs(%t : !square) loc("dense")
  %sums = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%sums : memref<64xf32>)
  linalg.reduce { arith.addf } ins(%t : !square) outs(%sums : memref<64xf32>) dimensions = [1] loc("sum")
  memref.dealloc %t : !square
  return %sums : memref<64xf32>
}
