"""Functions that hand back or free their argument on a path that a short run on symbols does not come to."""

import pytest

from differential.check import ARENA, Subject
from differential.test_late_turns import Clock, flags_in_a_ring, loop, returns_its_argument
from ir_opt import Module
from ir_opt.analysis.function import ModuleAnalyses
from ir_opt.analysis.lifetime.ownership import Ownerships

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*no free")

USE_BOTH = "memref.store %five, %r[] : !b \n func.call @random_print(%a) : (!b) -> ()"


def program(callee, after_the_call):
    """`%p` and `%q` differ, and `%count` is 5 to 8, but the callee cannot know that."""
    return f"""!b = memref<i64>
    func.func private @random_print(!b)
    func.func private @random_either(i1, !b, !b) -> !b
    func.func @f(%arg: !b, %p: i1, %q: i1, %count: index) -> !b {{ {callee} }}
    func.func @entry(%c: i1, %d: i1, %e: i1, %n: index, %m: index) {{
        %five = arith.constant 5 : i64
        %least = arith.constant 5 : index
        %true = arith.constant true
        %not_c = arith.xori %c, %true : i1
        %count = arith.addi %n, %least : index
        %a = memref.alloc() : !b
        memref.store %five, %a[] : !b
        %r = func.call @f(%a, %c, %not_c, %count) : (!b, i1, i1, index) -> !b
        {after_the_call}
        return
    }}"""


def unknown_flags(form):
    """A ring of flags, none of them known, in which the odd one reaches the front last."""
    ring = [(f"%f{n}", "i1", "%q" if n == 7 else "%p", f"%f{(n + 1) % 8}") for n in range(8)]
    return returns_its_argument(form, Clock(8, ring, "%late = arith.xori %f0, %p : i1"))


def unknown_counter(form):
    """Three bits that count, each kept as its difference from an unknown flag."""
    bits = [(f"%f{n}", "i1", "%p", f"%g{n}") for n in range(3)]
    tick = """%b0 = arith.xori %f0, %p : i1
        %b1 = arith.xori %f1, %p : i1
        %b2 = arith.xori %f2, %p : i1
        %carry = arith.andi %b0, %b1 : i1
        %g0 = arith.xori %f0, %true : i1
        %g1 = arith.xori %f1, %b0 : i1
        %g2 = arith.xori %f2, %carry : i1
        %late = arith.andi %carry, %b2 : i1"""
    return returns_its_argument(form, Clock(8, bits, tick))


def buffers_of_one_allocation(form):
    """A ring of two buffers that only their addresses tell apart."""
    make = """%k0 = arith.constant 0 : index
        %k1 = arith.constant 1 : index
        %k2 = arith.constant 2 : index
        %two:2 = scf.for %t = %k0 to %k2 step %k1 iter_args(%u = %arg, %v = %arg) -> (!b, !b) {
            %each = memref.alloca() : !b
            scf.yield %v, %each : !b, !b
        }"""
    ring = [(f"%b{n}", "!b", f"%two#{int(n == 7)}", f"%b{(n + 1) % 8}") for n in range(8)]
    tick = """%front = memref.extract_aligned_pointer_as_index %b0 : !b -> index
        %odd = memref.extract_aligned_pointer_as_index %two#1 : !b -> index
        %late = arith.cmpi eq, %front, %odd : index"""
    return make + returns_its_argument(form, Clock(8, ring, tick))


def _after(clock):
    """The result is the argument if `%is_late`, and else new. A loop carries it, so that an arena would copy it."""
    return f"""{clock}
        {returns_its_argument("for", Clock(2, [], "%late = arith.andi %is_late, %true : i1"))}"""


_FLAGS = """%k0 = arith.constant 0 : index
    %k1 = arith.constant 1 : index
    %yes = arith.constant true
    %no = arith.constant false"""


def loops_with_the_same_bounds(form):
    """One has had an odd number of turns, and the other at least five."""
    return _after(f"""{_FLAGS}
        %odd = scf.for %t = %k0 to %count step %k1 iter_args(%o = %no) -> i1 {{
            %flipped = arith.xori %o, %yes : i1
            scf.yield %flipped : i1
        }}
        %s:5 = scf.for %t = %k0 to %count step %k1 iter_args(%s0 = %no, %s1 = %no, %s2 = %no, %s3 = %no, %s4 = %no)
                -> (i1, i1, i1, i1, i1) {{
            scf.yield %s1, %s2, %s3, %s4, %yes : i1, i1, i1, i1, i1
        }}
        %is_late = arith.andi %odd, %s#0 : i1""")


def second_jump_back(form):
    """Only the turns that end in the later of two jumps set the flag."""
    return _after(f"""{_FLAGS}
        cf.br ^head(%k0, %no : index, i1)
    ^head(%t: index, %is_late: i1):
        %goes_on = arith.cmpi slt, %t, %count : index
        cf.cond_br %goes_on, ^body, ^done
    ^body:
        %t1 = arith.addi %t, %k1 : index
        cf.cond_br %p, ^head(%t1, %no : index, i1), ^rest
    ^rest:
        cf.br ^head(%t1, %yes : index, i1)
    ^done:""")


def many_candidates(form):
    """The argument is the oldest of more buffers than one value is followed for."""
    text = "%x0 = memref.cast %arg : !b to !b \n %o0 = arith.constant false \n %yes = arith.constant true"
    for n in range(14):
        text += f"""
        %k{n} = arith.constant {n + 8} : index
        %is{n} = arith.cmpi eq, %count, %k{n} : index
        %x{n + 1}, %o{n + 1} = scf.if %is{n} -> (!b, i1) {{
            scf.if %o{n} {{ memref.dealloc %x{n} : !b }}
            %new = memref.alloc() : !b
            scf.yield %new, %yes : !b, i1
        }} else {{
            scf.yield %x{n}, %o{n} : !b, i1
        }}"""
    return f"{text} \n return %x14 : !b"


def either_of_two(form):
    return """%new = memref.alloc() : !b
        %x = func.call @random_either(%p, %new, %arg) : (i1, !b, !b) -> !b
        scf.if %q { memref.dealloc %new : !b }
        return %x : !b"""


LOOPS = [unknown_flags, unknown_counter, buffers_of_one_allocation]
OTHERS = [loops_with_the_same_bounds, second_jump_back, many_candidates, either_of_two]
CASES = [*((callee, form) for callee in LOOPS for form in ("for", "while", "blocks")), *((c, "for") for c in OTHERS)]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0].__name__}-{case[1]}")
def written(request):
    callee, form = request.param

    def write(after_the_call):
        text = program(callee(form), after_the_call)
        return request.getfixturevalue("mlir_opt")(text, "--convert-scf-to-cf") if form == "blocks" else text

    return write


def test_the_caller_gets_no_free_for_its_own_buffer(written):
    Subject(written(USE_BOTH)).check("insert-deallocations")


def test_the_arena_does_not_copy_out_an_argument(written):
    Subject(written("memref.dealloc %a : !b")).check(ARENA)


def test_the_arena_does_not_copy_out_a_buffer_that_is_freed_too_late_to_see():
    body = """memref.dealloc %x : !b
        %y = memref.alloc() : !b
        scf.if %late { memref.dealloc %y : !b }"""
    turns = loop("for", flags_in_a_ring(40), body, [("%x", "!b", "%first", "%y")])
    Subject(program(f"%first = memref.alloc() : !b \n {turns} \n return %r#0 : !b", "memref.dealloc %a : !b")).check(
        ARENA
    )


def test_a_loop_that_replaces_many_buffers_independently_is_followed_to_the_end(mlir_opt):
    numbers, types = range(8), ", ".join(["!b"] * 8)
    replace = """%t{n} = memref.load %x{n}[] : !b
        %y{n} = scf.if %t{n} -> !b {{
            %new = memref.alloc() : !b
            memref.store %t{n}, %new[] : !b
            scf.yield %new : !b
        }} else {{ scf.yield %x{n} : !b }}
        """
    text = f"""!b = memref<i1>
    func.func @f(%n: index, %k: index, {", ".join(f"%a{n}: !b" for n in numbers)}) {{
        %r:8 = scf.for %i = %k to %n step %k iter_args({", ".join(f"%x{n} = %a{n}" for n in numbers)}) -> ({types}) {{
            {"".join(replace.format(n=n) for n in numbers)}
            scf.yield {", ".join(f"%y{n}" for n in numbers)} : {types}
        }}
        return
    }}"""
    module = Module.parse(mlir_opt(text, "--buffer-deallocation-pipeline"))
    ownership = Ownerships(ModuleAnalyses().of).of(module.operation.regions[0].blocks[0].first)
    assert ownership.is_complete
    assert not ownership.faults
