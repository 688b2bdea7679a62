// A bufferized feed-forward block with a residual: out = x + relu(x * up) * down. @main prints a hash of its bits.
!rows = memref<64x16xf32>
!hidden = memref<64x128xf32>
!up = memref<16x128xf32>
!down = memref<128x16xf32>
!any = memref<?x?xf32>
#same = affine_map<(i, j) -> (i, j)>

func.func @forward(%x: !rows, %up: !up, %down: !down, %out: !rows) {
  %zero = arith.constant 0.0 : f32
  %wide = memref.alloc() : !hidden
  linalg.fill ins(%zero : f32) outs(%wide : !hidden)
  linalg.matmul ins(%x, %up : !rows, !up) outs(%wide : !hidden)
  %active = memref.alloc() : !hidden
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%wide : !hidden) outs(%active : !hidden) {
  ^bb0(%in: f32, %old: f32):
    %positive = arith.maximumf %in, %zero : f32
    linalg.yield %positive : f32
  }
  %narrow = memref.alloc() : !rows
  linalg.fill ins(%zero : f32) outs(%narrow : !rows)
  linalg.matmul ins(%active, %down : !hidden, !down) outs(%narrow : !rows)
  linalg.add ins(%x, %narrow : !rows, !rows) outs(%out : !rows)
  memref.dealloc %wide : !hidden
  memref.dealloc %active : !hidden
  memref.dealloc %narrow : !rows
  return
}

func.func private @make_up(%buffer: !any) {
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%buffer : !any) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %mixed = affine.apply affine_map<(i, j) -> ((i * 37 + j * 11) mod 101 - 50)>(%i, %j)
    %integer = arith.index_cast %mixed : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %scale = arith.constant 0.013 : f32
    %value = arith.mulf %float, %scale : f32
    linalg.yield %value : f32
  }
  return
}

func.func @main() {
  %x = memref.alloc() : !rows
  %up = memref.alloc() : !up
  %down = memref.alloc() : !down
  %out = memref.alloc() : !rows
  %any_x = memref.cast %x : !rows to !any
  %any_up = memref.cast %up : !up to !any
  %any_down = memref.cast %down : !down to !any
  call @make_up(%any_x) : (!any) -> ()
  call @make_up(%any_up) : (!any) -> ()
  call @make_up(%any_down) : (!any) -> ()
  call @forward(%x, %up, %down, %out) : (!rows, !up, !down, !rows) -> ()
  %prime = arith.constant 16777619 : i32
  %hash = affine.for %n = 0 to 1024 iter_args(%before = %prime) -> i32 {
    %value = affine.load %out[%n floordiv 16, %n mod 16] : !rows
    %bits = arith.bitcast %value : f32 to i32
    %scaled = arith.muli %before, %prime : i32
    %after = arith.xori %scaled, %bits : i32
    affine.yield %after : i32
  }
  vector.print %hash : i32
  memref.dealloc %x : !rows
  memref.dealloc %up : !up
  memref.dealloc %down : !down
  memref.dealloc %out : !rows
  return
}
