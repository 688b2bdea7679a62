"""Peaks and floors. Most programs end by allocating 1000 bytes, so that the peak tells what was still alive."""

import pytest

PROBE = "\n%probe = new 1000"

# fmt: off
STILL_ALIVE = {
    "never freed": (10, "%a = new 10"),
    "freed through views": (0, """
        %a = new 10
        %v = memref.cast %a : B10 to B?
        %base, %o, %s, %t = memref.extract_strided_metadata %v : B? -> memref<i8>, index, index, index
        memref.dealloc %base : memref<i8>"""),
    "a select frees the smaller": (100, """
        %a = new %c10  %b = new %c100
        %s = arith.select %c, %a, %b : B?
        free %s ?"""),
    "two selects free both": (0, """
        %a = new %c10  %b = new %c100
        %s = arith.select %c, %a, %b : B?
        %t = arith.select %c, %b, %a : B?
        free %s ?  free %t ?"""),
    "the larger result of a branch": (100, """
        %r = scf.if %c -> B? { %a = new %c10  scf.yield %a : B? } else { %b = new %c100  scf.yield %b : B? }"""),
    "a freed result of a branch": (0, """
        %r = scf.if %c -> B? { %a = new %c10  scf.yield %a : B? } else { %b = new %c100  scf.yield %b : B? }
        free %r ?"""),
    "the lighter branch is the worse one later": (10, """
        %r:2 = scf.if %c -> (B?, B?) { %a = new %c100  %b = new %c1  scf.yield %a, %b : B?, B? }
               else { %a = new %c1  %b = new %c10  scf.yield %a, %b : B?, B? }
        free %r#0 ?"""),
    "the lighter branch keeps what the other frees": (10, """
        %old = new 10
        %r = scf.if %c -> B? { free %old 10  %a = new %c100  scf.yield %a : B? } else { scf.yield %arg : B? }
        scf.if %c { free %r ? }"""),
    "a switch": (10, """
        %r = scf.index_switch %n -> B10
        case 1 { %a = new 10  scf.yield %a : B10 }
        default { %b = new 10  scf.yield %b : B10 }"""),
    "freed on one path only": (10, "%a = new 10  scf.if %c { free %a 10 }"),
    "freed on both paths": (0, "%a = new 10  scf.if %c { free %a 10 } else { free %a 10 }"),
    "a branch that is never taken": (0, "scf.if %false { %a = new 5000 }"),
    "an ownership flag": (0, """
        %r, %own = scf.if %c -> (B?, i1) { %a = new %c10  scf.yield %a, %true : B?, i1 }
                   else { scf.yield %arg, %false : B?, i1 }
        scf.if %own { free %r ? }"""),
    "a flag that is the branch's own condition": (0, """
        %r = scf.if %c -> B? { %a = new %c10  scf.yield %a : B? } else { scf.yield %arg : B? }
        scf.if %c { free %r ? }"""),
    "a guard in a graph": (0, """
        cf.cond_br %c, ^new, ^use(%arg, %false : B?, i1)
        ^new: %a = new %c10  cf.br ^use(%a, %true : B?, i1)
        ^use(%r: B?, %own: i1): cf.cond_br %own, ^free, ^end
        ^free: free %r ?  cf.br ^end
        ^end:"""),
    "conditional frees": (110, """
        %a = new 1  %b = new 10  %e = new 100
        bufferization.dealloc (%a, %b, %e : B1, B10, B100) if (%true, %false, %c)"""),
    "a retained buffer": (100, """
        %a = new %c10  %b = new %c100
        %s = arith.select %c, %a, %b : B?
        %own = bufferization.dealloc (%a, %b : B?, B?) if (%true, %true) retain (%s : B?)"""),
    "the flag of a retained buffer that is another": (10, """
        %a = new 100  %b = new 10
        %own:2 = bufferization.dealloc (%a : B100) if (%true) retain (%b, %a : B10, B100)
        scf.if %own#0 { free %b 10 }
        scf.if %own#1 { free %a 100 }"""),
    "the flag of a retained buffer that was not owned": (10, """
        %a = new 10
        %own = bufferization.dealloc (%a, %arg : B10, B?) if (%false, %c) retain (%a : B10)
        %flag = arith.ori %own, %false : i1
        bufferization.dealloc (%a : B10) if (%flag)"""),
    "the flag of a retained buffer that may be the freed one": (0, """
        %a = new 10
        %r = scf.execute_region -> B10 { scf.yield %a : B10 }
        %own = bufferization.dealloc (%a : B10) if (%true) retain (%r : B10)
        scf.if %own { free %r 10 }"""),
    "a clone": (10, "%a = new 10  %b = bufferization.clone %a : B10 to B10  free %a 10"),
    "a graph with its blocks out of order": (10, """
        cf.cond_br %c, ^left, ^right
        ^middle(%r: B?, %kept: B?): free %r ?  cf.br ^end
        ^left: %a = new %c100  %k = new %c10  cf.br ^middle(%a, %k : B?, B?)
        ^dead: %never = new 5000  cf.br ^dead
        ^right: %b = new %c5  %l = new %c5  cf.br ^middle(%b, %l : B?, B?)
        ^end:"""),
    "the stack": (10, "%a = memref.alloca() : B10  memref.alloca_scope { %b = memref.alloca() : B100 }"),
    "a loop with a known count leaks": (100, "scf.for %i = %c0 to %c10 step %c1 { %a = new 10 }"),
    "nested loops leak": (60, "affine.for %i = 0 to 5 step 2 { affine.for %j = 0 to 2 { %a = new 10 } }"),
    "a loop that never runs": (0, "scf.for %i = %c5 to %c0 step %c1 { %a = new 5000 }"),
    "a loop that may not run": (100, """
        %big = new %c100
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %big) -> B? {
          free %x ?  %a = new %c10  scf.yield %a : B?
        }"""),
    "an unknown op with a region": (10, '"my.scope"() ({ %a = new 10  %b = new 100  free %b 100 }) : () -> ()'),
}

PEAKS = {
    "the worse branch": (100, "scf.if %c { %a = new 10  free %a 10 } else { %b = new 100  free %b 100 }"),
    "realloc holds both": (110, "%a = new 10  %b = memref.realloc %a : B10 to B100  %e = new 5"),
    "a loop with a temporary": (10, "scf.for %i = %c0 to %n step %c1 { %a = new 10  free %a 10 }"),
    "a loop carries a buffer that it owns": (200, """
        %init = new %c1
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %init) -> B? {
          %a = new %c100  free %x ?  scf.yield %a : B?
        }
        free %r ?  %later = new 150"""),
    "a loop borrows its first buffer": (30, """
        %init = new 10
        %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %init, %own = %false) -> (B10, i1) {
          %a = new 10
          scf.if %own { free %x 10 }
          scf.yield %a, %true : B10, i1
        }
        scf.if %r#1 { free %r#0 10 }
        free %init 10  %later = new 25"""),
    "a loop keeps its last two buffers": (30, """
        %p = new %c1  %q = new %c1
        %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %p, %y = %q) -> (B?, B?) {
          %a = new %c10  free %x ?  scf.yield %y, %a : B?, B?
        }"""),
    "a while loop": (200, """
        %init = new %c1
        %r = scf.while (%x = %init) : (B?) -> B? { scf.condition(%c) %x : B? }
             do { ^bb0(%y: B?): %a = new %c100  free %y ?  scf.yield %a : B? }
        free %r ?  %later = new 150"""),
    "a loop in a graph": (200, """
        %init = new %c1  cf.br ^head(%init : B?)
        ^head(%x: B?): cf.cond_br %c, ^body, ^end
        ^body: %a = new %c100  free %x ?  cf.br ^head(%a : B?)
        ^end: free %x ?  %later = new 150"""),
    "a loop entered from the side": (100, """
        cf.cond_br %false, ^first, ^second
        ^first: %a = new 100  free %a 100  cf.cond_br %c, ^second, ^end
        ^second: %b = new 10  free %b 10  cf.cond_br %c, ^first, ^end
        ^end:"""),
    "a side entry brings a buffer to the whole loop": (110, """
        cf.cond_br %d, ^first, ^side
        ^first: %a = new 100  free %a 100  cf.cond_br %c, ^second, ^end
        ^side: %b = new 10  cf.br ^second
        ^second: cf.cond_br %c, ^first, ^end
        ^end:"""),
    "the last turn of a leaking loop": (150, """
        scf.for %i = %c0 to %c5 step %c1 { %a = new 10  %t = new 100  free %t 100 }"""),
    "a strided buffer": (4 * 28, "%a = memref.alloc() : memref<3x4xf32, strided<[10, 1], offset: 4>>"),
    "wide elements": (2 * 16 + 3 * 8 + 5, """
        %a = memref.alloc() : memref<2xvector<4xf32>>
        %b = memref.alloc() : memref<3xcomplex<f32>>
        %e = memref.alloc() : memref<5xi1>"""),
}

LEAKS = {
    "counted": "scf.for %i = %c0 to %n step %c1 { %a = new 10 }",
    "carried": "%z = new 10  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %z) -> B10 { %a = new 10 "
               "scf.yield %a : B10 }",
    "stack": "scf.for %i = %c0 to %n step %c1 { %a = memref.alloca() : B10 }",
    "graph": "cf.br ^loop  ^loop: %a = new 10  cf.cond_br %c, ^loop, ^end  ^end:",
}
# fmt: on


@pytest.mark.parametrize("name", STILL_ALIVE)
def test_what_is_still_alive(measure, name):
    expected, body = STILL_ALIVE[name]
    found = measure(body + PROBE)
    assert (found.peak - 1000, found.is_lower_bound) == (expected, False)
    assert sum(buffer.size * buffer.count_at_peak for buffer in found.buffers) == found.peak


@pytest.mark.parametrize("name", PEAKS)
def test_peak(measure, name):
    expected, body = PEAKS[name]
    found = measure(body)
    assert (found.peak, found.is_lower_bound) == (expected, False)
    assert max(size for _, size in found.timeline) == expected


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_in_a_loop_of_unknown_length_makes_a_lower_bound(measure, name):
    found = measure(LEAKS[name])
    assert found.is_lower_bound
    assert [reason for _, reason in found.caveats] == ["each turn of this loop leaves 10 bytes allocated"]


@pytest.mark.parametrize("condition", ["%true", "%false", "%d"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_leak_is_seen_from_each_entry_of_an_irreducible_loop(measure, condition, is_reversed):
    blocks = [
        "^test(%x: B?): cf.cond_br %c, ^body(%x : B?), ^end",
        "^body(%y: B?): %a = new %c10  cf.cond_br %c, ^test(%a : B?), ^end",
    ]
    entry = f"cf.cond_br {condition}, ^test(%arg : B?), ^body(%arg : B?)"
    found = measure("\n".join([entry, *(reversed(blocks) if is_reversed else blocks), "^end:"]))
    assert found.is_lower_bound and found.peak >= 10


def test_intervals(measure):
    found = measure("""
        %a = new 10
        %r = scf.if %c -> B? { %small = new %c5  scf.yield %small : B? } else { %big = new %c10  scf.yield %big : B? }
        free %a 10  free %r ?  %kept = new 1""")
    first = found.buffers[0].origin.position
    intervals = {buffer.name: (buffer.origin.position - first, buffer.end - first) for buffer in found.buffers}
    assert intervals == {"%a": (0, 6), "%small": (2, 7), "%big": (4, 7), "%kept": (8, 9)}
    assert found.allocations == 4


def test_the_floor_counts_each_buffer_of_one_op_once(measure):
    found = measure("""
        %idle = new 15  %a = new 10  %b = new 10
        %v = memref.cast %a : B10 to B?
        linalg.add ins(%a, %v : B10, B?) outs(%b : B10)
        bufferization.dealloc (%idle, %a, %b : B15, B10, B10) if (%true, %true, %true)""")
    assert (found.floor, found.floor_place.op) == (20, "linalg.add")


def test_a_loop_is_one_op_for_the_floor(measure):
    found = measure("""
        %idle = new 15  %a = new 10  %b = new 10
        affine.for %i = 0 to 10 { %x = affine.load %a[%i] : B10  affine.store %x, %b[%i] : B10 }""")
    assert (found.floor, found.floor_place.op) == (20, "affine.for")


MOVE = "affine.for %j = 0 to 10 {{ %x = affine.load {0}[%j] : B10  affine.store %x, {1}[%j] : B10 }}\n"
GATHER = """
linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%b : B10) {
^bb0(%old: i8):
  %x = memref.load %a[%c0] : B10
  linalg.yield %x : i8
}
"""


@pytest.mark.parametrize(
    ("floor", "op", "body"),
    [
        (20, "memref.copy", "memref.copy %a, %b : B10 to B10  memref.copy %b, %e : B10 to B10"),
        (20, "memref.copy", "scf.if %c { memref.copy %a, %b : B10 to B10 }  memref.store %v, %e[%i] : B10"),
        (10, "memref.alloc", "linalg.fill ins(%v : i8) outs(%a : B10)  linalg.fill ins(%v : i8) outs(%b : B10)"),
        (20, "linalg.generic", GATHER + "memref.store %v, %e[%i] : B10"),
        (20, "affine.for", MOVE.format("%a", "%b") + MOVE.format("%b", "%e")),
        (30, "scf.for", "memref.store %v, %e[%i] : B10\n" + MOVE.format("%a", "%b")),
    ],
)
def test_only_a_nest_of_loads_and_stores_is_one_op(measure, floor, op, body):
    buffers = "%v = arith.constant 0 : i8  %a = new 10  %b = new 10  %e = new 10"
    found = measure(f"{buffers}\nscf.for %i = %c0 to %c10 step %c1 {{\n{body}\n}}")
    assert (found.floor, found.floor_place.op) == (floor, op)


CALLEES = """
func.func @scratch() { %t = new 100  free %t 100  return }
func.func @make(%n: index) -> B? { call @scratch() : () -> ()  %a = new %n  return %a : B? }
func.func @same(%x: B?) -> B? { return %x : B? }
func.func @drop(%x: B?) { free %x ?  return }
func.func @leak() { %t = new 7  %s = memref.alloca() : B50  return }
func.func private @external() -> B10
"""


@pytest.mark.parametrize(
    ("peak", "body"),
    [
        (110, "%a = new 10  call @scratch() : () -> ()"),
        (1015, "%a = call @make(%c5) : (index) -> B?  %b = call @make(%c10) : (index) -> B?" + PROBE),
        (1000, "%a = call @make(%c5) : (index) -> B?  free %a ?" + PROBE),
        (1000, "%a = new %c5  %b = call @same(%a) : (B?) -> B?  free %b ?" + PROBE),
        (1000, "%a = new %c5  call @drop(%a) : (B?) -> ()" + PROBE),
        (1014, "call @leak() : () -> ()  call @leak() : () -> ()" + PROBE),
        (1010, "%a = call @external() : () -> B10" + PROBE + "  free %a 10"),
    ],
)
def test_calls(measure, peak, body):
    found = measure(body, others=CALLEES)
    assert (found.peak, found.is_lower_bound) == (peak, False)


def test_recursion_makes_a_lower_bound_of_every_caller(profiles):
    found = profiles("""
        func.func @top() { call @ping() : () -> ()  return }
        func.func @ping() { %a = new 10  call @pong() : () -> ()  free %a 10  return }
        func.func @pong() { %a = new 1  call @ping() : () -> ()  free %a 1  return }""")
    assert all(function.spaces[None].is_lower_bound for function in found.values())
    assert found["@top"].spaces[None].peak == 11


def test_an_indirect_call_makes_a_lower_bound(profiles):
    found = profiles("func.func @f(%g: () -> ()) { %a = new 1  call_indirect %g() : () -> ()  return }")
    assert [reason for _, reason in found["@f"].spaces[None].caveats] == ["the callee is not known"]


def test_each_memory_space_has_its_own_worst_path(profiles):
    found = profiles("""
        module @outer { module @inner { func.func @f(%c: i1) {
          scf.if %c { %a = new 10 } else { %b = gpu.alloc() : memref<20xi8, 1> }
          %w = memref.alloc() : memref<30xi8, #gpu.address_space<workgroup>>
          return
        } } }""")
    peaks = {name: space.peak for name, space in found["@inner::@f"].spaces.items()}
    assert peaks == {None: 10, "1": 20, "#gpu.address_space<workgroup>": 30}


@pytest.mark.parametrize("lowering", [[], ["--convert-scf-to-cf"]])
@pytest.mark.parametrize(
    ("frees", "peak"),
    # The pipeline adds 20 bytes of tables, in which it compares addresses.
    [("--ownership-based-buffer-deallocation", 30), ("--buffer-deallocation-pipeline", 40)],
)
def test_frees_that_mlir_opt_placed_leave_nothing_behind(profiles, mlir, mlir_opt, frees, peak, lowering):
    text = mlir("""
        func.func @f(%c: i1, %n: index, %out: B10) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %init = new 10
          %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %init) -> B10 {
            %a = new 10  memref.copy %x, %a : B10 to B10  scf.yield %a : B10
          }
          %s = scf.if %c -> B10 { %a = new 10  memref.copy %r, %a : B10 to B10  scf.yield %a : B10 }
               else { scf.yield %out : B10 }
          memref.copy %s, %out : B10 to B10
          return
        }
        func.func @caller(%c: i1, %n: index, %out: B10) {
          call @f(%c, %n, %out) : (i1, index, B10) -> ()
          %probe = new 1000
          %v = memref.load %probe[%n] : B1000
          memref.store %v, %out[%n] : B10
          return
        }""")
    found = profiles(mlir_opt(text, frees, *lowering))
    assert (found["@f"].spaces[None].peak, found["@f"].spaces[None].is_lower_bound) == (peak, False)
    assert found["@caller"].spaces[None].peak == 1000
