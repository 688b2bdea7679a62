func.func private @remember(memref<16xf32>)
func.func private @make() -> memref<32xf32>

func.func @scratch() {
  %s = memref.alloc() : memref<8xf32>
  memref.dealloc %s : memref<8xf32>
  return
}

func.func @main(%in: memref<?xf32>, %n: index, %c: i1) {
  %a = "old.alloc"() : () -> memref<64xf32>
  %v = "old.window"(%a) : (memref<64xf32>) -> memref<16xf32>
  "old.bump"(%v) : (memref<16xf32>) -> ()
  %b = memref.alloc(%n) : memref<?xf32>
  "old.scale"(%in, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  %t = "old.send"(%b) : (memref<?xf32>) -> !old.token
  %kept = memref.alloc() : memref<16xf32>
  call @remember(%kept) : (memref<16xf32>) -> ()
  "old.wait"(%t) : (!old.token) -> ()
  cf.cond_br %c, ^left, ^right
^left:
  %stack = memref.alloca() : memref<4xi32, 1>
  cf.br ^join
^right:
  call @scratch() : () -> ()
  cf.br ^join
^join:
  %made = call @make() : () -> memref<32xf32>
  memref.dealloc %made : memref<32xf32>
  "old.free"(%a) : (memref<64xf32>) -> ()
  memref.dealloc %b : memref<?xf32>
  memref.dealloc %kept : memref<16xf32>
  return
}
