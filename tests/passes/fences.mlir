// What an allocation or a free may not cross, although no value orders the two.
// RUN: ir-opt %s --minimize-peak-memory | FileCheck %s --check-prefixes=CHECK,TRUSTING
// RUN: ir-opt %s --minimize-peak-memory=conservative=true | FileCheck %s

!buffer = memref<4xf32>
func.func private @cudaSetDevice(i32)
func.func private @kernel(!buffer)

// CHECK-LABEL: @allocated_on_the_first_device
// CHECK:       %a = gpu.alloc
// CHECK-NEXT:  gpu.set_default_device
func.func @allocated_on_the_first_device(%host: !buffer, %second: i32) {
  %a = gpu.alloc () : !buffer
  gpu.set_default_device %second
  gpu.memcpy %a, %host : !buffer, !buffer
  gpu.dealloc %a : !buffer
  return
}

func.func @switch(%m: !buffer, %device: i32) {
  call @cudaSetDevice(%device) : (i32) -> ()
  return
}

// CHECK-LABEL: @switched_by_a_callee
// CHECK:       %a = gpu.alloc
// CHECK-NOT:   gpu.alloc
// CHECK:       gpu.dealloc
func.func @switched_by_a_callee(%host: !buffer, %second: i32) {
  %a = gpu.alloc () : !buffer
  gpu.memcpy %a, %host : !buffer, !buffer
  call @switch(%host, %second) : (!buffer, i32) -> ()
  gpu.memcpy %a, %host : !buffer, !buffer
  gpu.dealloc %a : !buffer
  return
}

// CHECK-LABEL: @freed_on_the_same_device
// CHECK:       gpu.set_default_device %first
// CHECK-NEXT:  gpu.dealloc
func.func @freed_on_the_same_device(%host: !buffer, %first: i32, %second: i32) {
  %a = gpu.alloc () : !buffer
  gpu.memcpy %a, %host : !buffer, !buffer
  gpu.set_default_device %second
  gpu.set_default_device %first
  gpu.dealloc %a : !buffer
  return
}

// CHECK-LABEL:   @a_kernel_is_no_switch
// TRUSTING:      call @kernel
// TRUSTING-NEXT: gpu.alloc
func.func @a_kernel_is_no_switch(%host: !buffer) {
  %a = gpu.alloc () : !buffer
  call @kernel(%host) : (!buffer) -> ()
  gpu.memcpy %a, %host : !buffer, !buffer
  gpu.dealloc %a : !buffer
  return
}

// Allocated after the free of %p, or a second time there, %a might get its address.
// CHECK-LABEL: @compared_addresses
// CHECK:       %a = memref.alloc
// CHECK:       memref.dealloc %p
// CHECK-NOT:   memref.alloc
// CHECK:       return
func.func @compared_addresses(%x: f32, %out: memref<index>) -> index {
  %p = memref.alloc() : !buffer
  %a = memref.alloc() : !buffer
  %first = memref.extract_aligned_pointer_as_index %p : !buffer -> index
  memref.store %first, %out[] : memref<index>
  memref.dealloc %p : !buffer
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  call @kernel(%a) : (!buffer) -> ()
  linalg.fill ins(%x : f32) outs(%a : !buffer)
  %second = memref.extract_aligned_pointer_as_index %a : !buffer -> index
  memref.dealloc %a : !buffer
  return %second : index
}

// CHECK-LABEL: @token_joins_group
// CHECK:       acme.wait
// CHECK-NEXT:  memref.dealloc
func.func @token_joins_group() {
  %a = memref.alloc() : !buffer
  %group = "acme.new_group"() : () -> !acme.group
  %task = "acme.start"(%a) : (!buffer) -> !acme.token
  "acme.enlist"(%task, %group) : (!acme.token, !acme.group) -> ()
  "acme.wait"(%group) : (!acme.group) -> ()
  memref.dealloc %a : !buffer
  return
}

func.func @start_in(%m: !buffer, %group: !acme.group) {
  %task = "acme.start"(%m) : (!buffer) -> !acme.token
  "acme.enlist"(%task, %group) : (!acme.token, !acme.group) -> ()
  return
}

// CHECK-LABEL: @token_joins_group_in_a_callee
// CHECK:       acme.wait
// CHECK-NEXT:  memref.dealloc
func.func @token_joins_group_in_a_callee() {
  %a = memref.alloc() : !buffer
  %group = "acme.new_group"() : () -> !acme.group
  call @start_in(%a, %group) : (!buffer, !acme.group) -> ()
  "acme.wait"(%group) : (!acme.group) -> ()
  memref.dealloc %a : !buffer
  return
}

func.func @select_device(%device: i32) {
  gpu.set_default_device %device
  return
}

// A host buffer belongs to no device.
// CHECK-LABEL: @only_the_device_free_waits
// CHECK:       memref.dealloc %b
// CHECK-NEXT:  call @select_device
// CHECK-NEXT:  gpu.dealloc %a
func.func @only_the_device_free_waits(%a: !buffer, %device: i32, %x: f32, %i: index) {
  %b = memref.alloc() : !buffer
  memref.store %x, %b[%i] : !buffer
  call @select_device(%device) : (i32) -> ()
  gpu.dealloc %a : !buffer
  memref.dealloc %b : !buffer
  return
}

// The second allocation is for another device, so it cannot take the first's place.
// CHECK-LABEL: @not_shared_across_devices
// CHECK:       gpu.set_default_device
// CHECK-NEXT:  gpu.alloc
func.func @not_shared_across_devices(%host: !buffer, %second: i32) {
  %a = gpu.alloc () : !buffer
  gpu.memcpy %host, %a : !buffer, !buffer
  gpu.dealloc %a : !buffer
  gpu.set_default_device %second
  %b = gpu.alloc () : !buffer
  gpu.memcpy %host, %b : !buffer, !buffer
  gpu.dealloc %b : !buffer
  return
}
