"""Loops that do something new to a buffer in their last turn only, which no random program runs long enough for."""

from typing import NamedTuple

import pytest

from differential.check import ARENA, Subject

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*no free")

CONSTANTS = """%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    %false = arith.constant false"""


class Clock(NamedTuple):
    """A way to work out `%late`, which holds in the last turn."""

    turns: int
    carried: list[tuple[str, str, str, str]]
    """For each value: its name, its type, what it starts as, and what it is in the next turn."""
    tick: str


def counter():
    tick = "%late = arith.cmpi eq, %k, %last : index \n %next = arith.addi %k, %c1 : index"
    return Clock(8, [("%k", "index", "%c0", "%next")], tick)


def counter_in_memory():
    load, store = "%k = memref.load %cell[] : memref<index>", "memref.store %next, %cell[] : memref<index>"
    return Clock(8, [], f"{load} \n {counter().tick} \n {store}")


def flags_in_a_ring(size):
    ring = [(f"%f{n}", "i1", "%true" if n == size - 1 else "%false", f"%f{(n + 1) % size}") for n in range(size)]
    return Clock(size, ring, "%late = arith.andi %f0, %true : i1")


def buffers_in_a_ring(size):
    ring = [(f"%b{n}", "!b", "%arg" if n == size - 1 else "%other", f"%b{(n + 1) % size}") for n in range(size)]
    tick = """%p = memref.extract_aligned_pointer_as_index %b0 : !b -> index
        %q = memref.extract_aligned_pointer_as_index %arg : !b -> index
        %late = arith.cmpi eq, %p, %q : index"""
    return Clock(size, ring, tick)


CLOCKS = {
    "counter": counter(),
    "counter in memory": counter_in_memory(),
    "flags": flags_in_a_ring(7),
    "too many flags to follow": flags_in_a_ring(40),
    "buffers": buffers_in_a_ring(7),
}


def loop(form, clock, body, carried):
    """Its results are `%r#0` and so on, with `carried` first."""
    carried = [*carried, *clock.carried, ("%j", "index", "%c0", "%j1")]
    names, types, _, nexts = map(", ".join, zip(*carried, strict=True))
    starts = ", ".join(f"{name} = {first}" for name, _, first, _ in carried)
    typed = ", ".join(f"{name}: {type}" for name, type, _, _ in carried)
    turn = f"{clock.tick} \n {body} \n %j1 = arith.addi %j, %c1 : index \n scf.yield {nexts} : {types}"
    if form == "while":
        head = f"%more = arith.cmpi sle, %j, %last : index \n scf.condition(%more) {names} : {types}"
        text = f"scf.while ({starts}) : ({types}) -> ({types}) {{ {head} }} do {{ ^bb0({typed}): {turn} }}"
    else:
        text = f"scf.for %i = %c0 to %turns step %c1 iter_args({starts}) -> ({types}) {{ {turn} }}"
    return f"""{CONSTANTS}
        %turns = arith.constant {clock.turns} : index
        %last = arith.constant {clock.turns - 1} : index
        %other = memref.alloca() : !b
        %cell = memref.alloca() : memref<index>
        memref.store %c0, %cell[] : memref<index>
        %r:{len(carried)} = {text}"""


def program(callee, after_the_call):
    return f"""!b = memref<i64>
    func.func private @random_print(!b)
    func.func @f(%arg: !b) -> !b {{ {callee} }}
    func.func @entry(%c: i1, %d: i1, %e: i1, %n: index, %m: index) {{
        %five = arith.constant 5 : i64
        %a = memref.alloc() : !b
        memref.store %five, %a[] : !b
        %r = func.call @f(%a) : (!b) -> !b
        {after_the_call}
        return
    }}"""


ARGUMENT_IF_LATE = """%y = scf.if %late -> !b { scf.yield %arg : !b } else {
        %new = memref.alloc() : !b
        scf.yield %new : !b
    }"""


def returns_its_argument(form, clock):
    body = f"""scf.if %owned {{ memref.dealloc %x : !b }}
        {ARGUMENT_IF_LATE}
        %owns = arith.xori %late, %true : i1"""
    carried = [("%x", "!b", "%first", "%y"), ("%owned", "i1", "%true", "%owns")]
    return f"%first = memref.alloc() : !b \n {loop(form, clock, body, carried)} \n return %r#0 : !b"


def frees_its_argument(form, clock):
    body = f"{ARGUMENT_IF_LATE} \n memref.dealloc %y : !b"
    return f"{loop(form, clock, body, [])} \n %made = memref.alloc() : !b \n return %made : !b"


@pytest.fixture(params=["for", "while", "blocks"])
def written(request):
    """Makes a program with each form of loop."""

    def write(callee, clock, after_the_call):
        text = program(callee(request.param, CLOCKS[clock]), after_the_call)
        return request.getfixturevalue("mlir_opt")(text, "--convert-scf-to-cf") if request.param == "blocks" else text

    return write


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_caller_gets_no_free_for_its_own_buffer(written, clock):
    use = "func.call @random_print(%r) : (!b) -> () \n func.call @random_print(%a) : (!b) -> ()"
    Subject(written(returns_its_argument, clock, use)).check("insert-deallocations")


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_arena_does_not_copy_out_an_argument(written, clock):
    Subject(written(returns_its_argument, clock, "memref.dealloc %a : !b")).check(ARENA)


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_arena_keeps_the_free_of_an_argument(written, clock):
    text = written(frees_its_argument, clock, "memref.dealloc %r : !b")
    assert "ir_opt.slot" not in str(Subject(text).transformed(ARENA))
