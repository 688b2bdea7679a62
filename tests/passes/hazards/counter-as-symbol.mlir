// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s

// An affine map may take any index as a symbol but the counter of an affine loop, so none comes to stand there.
//
// CHECK-LABEL: @size
// CHECK:       %d = memref.dim
// CHECK-LABEL: @fused_nest
// CHECK:       %d = affine.load
// CHECK-LABEL: @load_of_fill
// CHECK:       %d = affine.load
// CHECK-LABEL: @folded_fill
// CHECK:       affine.apply #{{.*}}()[%d]
// CHECK-LABEL: @scalar_of_producer
// CHECK:       affine.apply #{{.*}}()[%d]

#before = affine_map<()[s0] -> (s0 - 1)>
#id = affine_map<(d0) -> (d0)>
#none = affine_map<(d0) -> ()>
!b = memref<8xindex>
func.func private @use(memref<?xf32>, index)
func.func @size() {
  %c0 = arith.constant 0 : index
  affine.for %i = 1 to 8 {
    %t = memref.alloc(%i) : memref<?xf32>
    %d = memref.dim %t, %c0 : memref<?xf32>
    %r = affine.apply #before()[%d]
    func.call @use(%t, %r) : (memref<?xf32>, index) -> ()
    memref.dealloc %t : memref<?xf32>
  }
  return
}
func.func @fused_nest(%out: !b) {
  %t = memref.alloc() : !b
  affine.for %i = 0 to 8 {
    affine.store %i, %t[%i] : !b
  }
  affine.for %i = 0 to 8 {
    %d = affine.load %t[%i] : !b
    %r = affine.apply #before()[%d]
    affine.store %r, %out[%i] : !b
  }
  memref.dealloc %t : !b
  return
}
func.func @load_of_fill(%out: !b) {
  affine.for %i = 0 to 8 {
    %t = memref.alloc() : !b
    linalg.fill ins(%i : index) outs(%t : !b)
    %d = affine.load %t[%i] : !b
    %r = affine.apply #before()[%d]
    affine.store %r, %out[%i] : !b
    memref.dealloc %t : !b
  }
  return
}
func.func @folded_fill(%out: !b) {
  affine.for %i = 0 to 8 {
    %t = memref.alloc() : !b
    linalg.fill ins(%i : index) outs(%t : !b)
    linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%t : !b) outs(%out : !b) {
    ^bb0(%d: index, %o: index):
      %r = affine.apply #before()[%d]
      linalg.yield %r : index
    }
    memref.dealloc %t : !b
  }
  return
}
func.func @scalar_of_producer(%out: !b) {
  affine.for %i = 0 to 8 {
    %t = memref.alloc() : !b
    linalg.generic {indexing_maps = [#none, #id], iterator_types = ["parallel"]} ins(%i : index) outs(%t : !b) {
    ^bb0(%d: index, %o: index):
      %r = affine.apply #before()[%d]
      linalg.yield %r : index
    }
    linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%t : !b) outs(%out : !b) {
    ^bb0(%e: index, %o: index):
      %r = arith.addi %e, %o : index
      linalg.yield %r : index
    }
    memref.dealloc %t : !b
  }
  return
}
