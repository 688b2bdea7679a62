// RUN: ir-opt %s --forward-copies | FileCheck %s

// A write through any number of views is a write to their buffer.
//
// CHECK-LABEL: @f
// CHECK:       memref.copy %v0, %old

!b = memref<4xi32>
func.func @f(%x: !b) -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %v0 = memref.alloc() : !b
  linalg.add ins(%x, %x : !b, !b) outs(%v0 : !b)
  %v1 = memref.cast %v0 : !b to !b
  %v2 = memref.cast %v1 : !b to !b
  %v3 = memref.cast %v2 : !b to !b
  %v4 = memref.cast %v3 : !b to !b
  %v5 = memref.cast %v4 : !b to !b
  %v6 = memref.cast %v5 : !b to !b
  %v7 = memref.cast %v6 : !b to !b
  %v8 = memref.cast %v7 : !b to !b
  %v9 = memref.cast %v8 : !b to !b
  %v10 = memref.cast %v9 : !b to !b
  %v11 = memref.cast %v10 : !b to !b
  %v12 = memref.cast %v11 : !b to !b
  %v13 = memref.cast %v12 : !b to !b
  %v14 = memref.cast %v13 : !b to !b
  %v15 = memref.cast %v14 : !b to !b
  %v16 = memref.cast %v15 : !b to !b
  %v17 = memref.cast %v16 : !b to !b
  %v18 = memref.cast %v17 : !b to !b
  %v19 = memref.cast %v18 : !b to !b
  %v20 = memref.cast %v19 : !b to !b
  %v21 = memref.cast %v20 : !b to !b
  %v22 = memref.cast %v21 : !b to !b
  %v23 = memref.cast %v22 : !b to !b
  %v24 = memref.cast %v23 : !b to !b
  %v25 = memref.cast %v24 : !b to !b
  %v26 = memref.cast %v25 : !b to !b
  %v27 = memref.cast %v26 : !b to !b
  %v28 = memref.cast %v27 : !b to !b
  %v29 = memref.cast %v28 : !b to !b
  %v30 = memref.cast %v29 : !b to !b
  %v31 = memref.cast %v30 : !b to !b
  %v32 = memref.cast %v31 : !b to !b
  %v33 = memref.cast %v32 : !b to !b
  %v34 = memref.cast %v33 : !b to !b
  %v35 = memref.cast %v34 : !b to !b
  %v36 = memref.cast %v35 : !b to !b
  %v37 = memref.cast %v36 : !b to !b
  %v38 = memref.cast %v37 : !b to !b
  %v39 = memref.cast %v38 : !b to !b
  %v40 = memref.cast %v39 : !b to !b
  %v41 = memref.cast %v40 : !b to !b
  %v42 = memref.cast %v41 : !b to !b
  %v43 = memref.cast %v42 : !b to !b
  %v44 = memref.cast %v43 : !b to !b
  %v45 = memref.cast %v44 : !b to !b
  %v46 = memref.cast %v45 : !b to !b
  %v47 = memref.cast %v46 : !b to !b
  %v48 = memref.cast %v47 : !b to !b
  %v49 = memref.cast %v48 : !b to !b
  %v50 = memref.cast %v49 : !b to !b
  %v51 = memref.cast %v50 : !b to !b
  %v52 = memref.cast %v51 : !b to !b
  %v53 = memref.cast %v52 : !b to !b
  %v54 = memref.cast %v53 : !b to !b
  %v55 = memref.cast %v54 : !b to !b
  %v56 = memref.cast %v55 : !b to !b
  %v57 = memref.cast %v56 : !b to !b
  %v58 = memref.cast %v57 : !b to !b
  %v59 = memref.cast %v58 : !b to !b
  %v60 = memref.cast %v59 : !b to !b
  %v61 = memref.cast %v60 : !b to !b
  %v62 = memref.cast %v61 : !b to !b
  %v63 = memref.cast %v62 : !b to !b
  %v64 = memref.cast %v63 : !b to !b
  %v65 = memref.cast %v64 : !b to !b
  %v66 = memref.cast %v65 : !b to !b
  %old = memref.alloc() : !b
  memref.copy %v0, %old : !b to !b
  memref.store %seven, %v66[%c0] : !b
  %r = memref.load %old[%c0] : !b
  memref.dealloc %old : !b
  memref.dealloc %v0 : !b
  return %r : i32
}
