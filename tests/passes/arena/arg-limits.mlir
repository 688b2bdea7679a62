// RUN: ir-opt %s --split-input-file --plan-arena=arena-mode=arg --verify-diagnostics

// expected-error @+1 {{@none needs a first argument of type memref<?xi8> for its arena}}
func.func @none(%x: memref<64xf32>) {
  %a = memref.alloc() : memref<4xf32>
  return
}

// -----

// expected-error @+1 {{the arena of @small needs 16 bytes, but its argument has 15}}
func.func @small(%bytes: memref<15xi8>) {
  %a = memref.alloc() : memref<4xf32>
  return
}

// -----

// expected-error @+1 {{@input already uses %pixels, so that is no arena}}
func.func @input(%pixels: memref<16xi8>) {
  %a = bufferization.clone %pixels : memref<16xi8> to memref<16xi8>
  return
}
