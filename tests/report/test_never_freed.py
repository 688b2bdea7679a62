"""Which buffers the report lists as never freed."""

import pytest

CALLEES = """
memref.global "private" @slot : memref<B10>
func.func @make() -> B10 { %a = new 10  return %a : B10 }
func.func @twice() -> (B10, B10) { %a = new 10  return %a, %a : B10, B10 }
func.func @drop(%x: B10) { free %x 10  return }
func.func @keep(%x: B10) {
  %slot = memref.get_global @slot : memref<B10>
  memref.store %x, %slot[] : memref<B10>
  return
}
func.func private @external(B10)
"""

NEVER_FREED = {
    "no free": (["%a"], "%a = new 10  %b = new 10  free %b 10"),
    "of unknown size": (["%a"], "%a = new %n"),
    "a call's result": (["%a"], "%a = call @make() : () -> B10  %b = call @make() : () -> B10  free %b 10"),
    "lent to an external function": (["%a"], "%a = new 10  call @external(%a) : (B10) -> ()"),
    "the result of a realloc": (["%b"], "%a = new 10  %b = memref.realloc %a : B10 to B100"),
    "on the stack": ([], "%a = memref.alloca() : B10"),
    "freed on one path": ([], "%a = new 10  scf.if %c { free %a 10 }"),
    "freed through a view": ([], "%a = new 10  %v = memref.cast %a : B10 to B?  free %v ?"),
    "either may be freed": ([], "%a = new 10  %b = new 10  %s = arith.select %c, %a, %b : B10  free %s 10"),
    "freed by a callee": ([], "%a = new 10  call @drop(%a) : (B10) -> ()"),
    "freed as another result": ([], "%a, %b = call @twice() : () -> (B10, B10)  free %b 10"),
    "kept by a callee": ([], "%a = new 10  call @keep(%a) : (B10) -> ()"),
    "stored": (["%box"], "%a = new 10  %box = memref.alloc() : memref<B10>  memref.store %a, %box[] : memref<B10>"),
}


@pytest.mark.parametrize("name", NEVER_FREED)
def test_never_freed(measure, name):
    expected, body = NEVER_FREED[name]
    assert [buffer.name for buffer in measure(body, others=CALLEES).buffers if buffer.is_never_freed] == expected


def test_a_returned_buffer_is_the_callers_to_free(profiles):
    assert [buffer.is_never_freed for buffer in profiles(CALLEES)["@make"].spaces[None].buffers] == [False]
