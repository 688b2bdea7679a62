// RUN: ir-opt %s | FileCheck %s

// tf32 is 19 bits wide.
// CHECK: f32 to tf32
// CHECK: tf32 to f32
func.func @f(%x: f32) -> f32 {
  %0 = arith.truncf %x : f32 to tf32
  %1 = arith.extf %0 : tf32 to f32
  return %1 : f32
}
