// RUN: ir-opt %s --forward-copies | FileCheck %s

// The source is written in a block that lies between the copy and its reader.
//
// CHECK-LABEL: @f
// CHECK:       memref.copy %x, %old
// CHECK:       memref.load %old

!b = memref<4xi32>
func.func @f(%x: !b, %c: i1) {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %old = memref.alloc() : !b
  memref.copy %x, %old : !b to !b
  cf.cond_br %c, ^update, ^end
^update:
  memref.store %seven, %x[%c0] : !b
  %v = memref.load %old[%c0] : !b
  vector.print %v : i32
  cf.br ^end
^end:
  memref.dealloc %old : !b
  return
}
