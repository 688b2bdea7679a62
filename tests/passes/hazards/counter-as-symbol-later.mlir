// RUN: ir-opt %s --rematerialize-fills | FileCheck %s
// RUN: ir-opt %s --optimize-allocation-liveness | FileCheck %s

// A counter would make this symbol invalid by way of another op, or as the result of a branch whose way is known.

#twice = affine_map<()[s] -> (s * 2)>
!b = memref<8xindex>

// CHECK-LABEL: @through_another_op
// CHECK:       affine.delinearize_index{{.*}}%k
func.func @through_another_op(%out: !b) {
  affine.for %i = 0 to 8 {
    %t = memref.alloc() : memref<index>
    linalg.fill ins(%i : index) outs(%t : memref<index>)
    %k = memref.load %t[] : memref<index>
    %d:2 = "affine.delinearize_index"(%k) <{static_basis = array<i64: 2, 4>}> : (index) -> (index, index)
    %j = affine.apply #twice()[%d#1]
    affine.store %j, %out[%i] : !b
    memref.dealloc %t : memref<index>
  }
  return
}

// CHECK-LABEL: @out_of_a_branch
// CHECK:       affine.apply #twice()[%k]
func.func @out_of_a_branch(%out: !b) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : !b
  %p = memref.extract_aligned_pointer_as_index %a : !b -> index
  %q = memref.extract_aligned_pointer_as_index %out : !b -> index
  %differs = arith.cmpi ne, %p, %q : index
  affine.for %i = 0 to 8 {
    %k = scf.if %differs -> index {
      scf.yield %i : index
    } else {
      scf.yield %c0 : index
    }
    %j = affine.apply #twice()[%k]
    affine.store %j, %out[%i] : !b
  }
  scf.if %differs {
    memref.dealloc %a : !b
  }
  return
}
