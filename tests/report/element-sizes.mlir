// RUN: ir-opt %s --memory-report -o /dev/null 2>&1 | FileCheck %s
// Sizes are those that MLIR's LLVM lowering allocates.
// CHECK: @masks at
// CHECK: peak {{ *}}800 B
// CHECK: @vec3 at
// CHECK: peak {{ *}}1.56 KiB
// CHECK: @f80 at
// CHECK: peak {{ *}}1.56 KiB
// CHECK: @i24 at
// CHECK: peak {{ *}}400 B
// CHECK: @layout at
// CHECK: peak {{ *}}1.56 KiB
// CHECK: @index at
// CHECK: peak {{ *}}400 B
func.func @masks() { %a = memref.alloc() : memref<100xvector<64xi1>>
  return }
func.func @vec3() { %a = memref.alloc() : memref<100xvector<3xf32>>
  return }
func.func @f80() { %a = memref.alloc() : memref<100xf80>
  return }
func.func @i24() { %a = memref.alloc() : memref<100xi24>
  return }
func.func @layout() { %a = memref.alloc() : memref<100xf32, affine_map<(d0) -> (d0, 3)>>
  return }
module @small attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @index() { %a = memref.alloc() : memref<100xindex>
    return }
}
