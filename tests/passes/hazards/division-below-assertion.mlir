// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s
// RUN: sed '/^ *cf.assert/d' %s | ir-opt --minimize-peak-memory | FileCheck %s --check-prefix=UNGUARDED

// A division that may trap stays below the assertion that guards it, though the other order holds less.
//
// CHECK:     cf.assert
// CHECK:     arith.divsi
// UNGUARDED: arith.divsi
// UNGUARDED: arith.cmpi

#id = affine_map<(d0) -> (d0)>
!b = memref<64xi32>
!big = memref<64x64xi32>
func.func @f(%x: !b {llvm.noalias}, %by: !b {llvm.noalias}, %out: !big {llvm.noalias}, %q: memref<i32>) {
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : !big
  linalg.matmul ins(%out, %out : !big, !big) outs(%a : !big)
  %checked = memref.alloc() : !big
  linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%by : !b) outs(%checked : !big) {
  ^bb0(%d: i32, %o: i32):
    %ok = arith.cmpi ne, %d, %zero : i32
    cf.assert %ok, "division by zero"
    linalg.yield %d : i32
  }
  linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> ()>], iterator_types = ["reduction", "reduction"]} ins(%a, %by : !big, !b) outs(%q : memref<i32>) {
  ^bb0(%n: i32, %d: i32, %o: i32):
    %r = arith.divsi %n, %d : i32
    %s = arith.addi %r, %o : i32
    linalg.yield %s : i32
  }
  memref.dealloc %a : !big
  linalg.matmul ins(%checked, %checked : !big, !big) outs(%out : !big)
  memref.dealloc %checked : !big
  return
}
