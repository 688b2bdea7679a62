// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s

// No type tells device memory from host memory, so a gpu.memcpy between the two must stay.
//
// CHECK-LABEL: @download_argument
// CHECK:       gpu.memcpy
// CHECK-LABEL: @upload_to_argument
// CHECK:       gpu.memcpy
// CHECK-LABEL: @upload_zeros
// CHECK-NOT:   outs(%device
// CHECK-LABEL: @download_and_compute
// CHECK:       gpu.memcpy
// CHECK-LABEL: @download_own_and_compute
// CHECK:       gpu.memcpy
// CHECK-LABEL: @download_zeros
// CHECK-NOT:   gpu.memset %host

#id = affine_map<(d0) -> (d0)>
!b = memref<4xf32>
func.func private @launch(!b)
func.func @download_argument(%device: !b) -> f32 {
  %c0 = arith.constant 0 : index
  %host = memref.alloc() : !b
  gpu.memcpy %host, %device : !b, !b
  %r = memref.load %host[%c0] : !b
  memref.dealloc %host : !b
  return %r : f32
}
func.func @upload_to_argument(%device: !b, %v: f32) {
  %c0 = arith.constant 0 : index
  %host = memref.alloc() : !b
  linalg.fill ins(%v : f32) outs(%host : !b)
  memref.store %v, %host[%c0] : !b
  gpu.memcpy %device, %host : !b, !b
  memref.dealloc %host : !b
  return
}
func.func @upload_zeros(%v: f32) {
  %host = memref.alloc() : !b
  linalg.fill ins(%v : f32) outs(%host : !b)
  %device = gpu.alloc () : !b
  gpu.memcpy %device, %host : !b, !b
  memref.dealloc %host : !b
  call @launch(%device) : (!b) -> ()
  gpu.dealloc %device : !b
  return
}
func.func @download_and_compute(%device: !b) -> memref<4xf64> {
  %host = memref.alloc() : !b
  gpu.memcpy %host, %device : !b, !b
  %r = memref.alloc() : memref<4xf64>
  linalg.copy ins(%host : !b) outs(%r : memref<4xf64>)
  memref.dealloc %host : !b
  return %r : memref<4xf64>
}
func.func @download_own_and_compute() -> memref<4xf64> {
  %device = gpu.alloc () : !b
  call @launch(%device) : (!b) -> ()
  %host = memref.alloc() : !b
  gpu.memcpy %host, %device : !b, !b
  %r = memref.alloc() : memref<4xf64>
  linalg.copy ins(%host : !b) outs(%r : memref<4xf64>)
  memref.dealloc %host : !b
  gpu.dealloc %device : !b
  return %r : memref<4xf64>
}
func.func @download_zeros(%v: f32, %host: !b) {
  %device = gpu.alloc () : !b
  gpu.memset %device, %v : !b, f32
  gpu.memcpy %host, %device : !b, !b
  gpu.dealloc %device : !b
  return
}
