"""The oracle notices each kind of error, and the comparison each kind of change."""

import pytest

from differential import check
from differential.check import LIVENESS, Mismatch, Subject
from differential.generator import INPUTS
from differential.oracle import Fault, execute
from ir_opt import Module

A = "%a = memref.alloc() : memref<4xi64>"
B = "%b = memref.alloc() : memref<4xi64>"
STACK_A = "%a = memref.alloca() : memref<4xi64>"
FILL_A = "linalg.fill ins(%seven : i64) outs(%a : memref<4xi64>)"
FREE_A = "memref.dealloc %a : memref<4xi64>"
FREE_B = "memref.dealloc %b : memref<4xi64>"
ODD = "memref<2xi64, strided<[2], offset: 1>>"
VIEW = f"%v = memref.subview %a[1] [2] [2] : memref<4xi64> to {ODD}"
FILL_VIEW = f"linalg.fill ins(%nine : i64) outs(%v : {ODD})"
SHOW_A = "%u = memref.cast %a : memref<4xi64> to memref<*xi64>\ncall @printMemrefI64(%u) : (memref<*xi64>) -> ()"
TASK = f"%t = async.execute {{\n{FILL_A}\nasync.yield\n}}"
AWAIT = "async.await %t : !async.token"
ALIGNED_B = "%b = memref.alloc() {alignment = 64} : memref<4xi64>"
FORALL = "%two = arith.constant 2 : index\nscf.forall (%i) in (%two) {"
LOOP_TO_SIZE_OF_D = [
    "%zero = arith.constant 0 : index",
    "%size = memref.dim %d, %zero : memref<?xi64>",
    "affine.for %j = 0 to %size {\n}",
]


def program(*lines):
    return "\n".join(
        [
            "func.func private @printMemrefI64(memref<*xi64>)",
            "func.func @entry(%p: i1, %q: i1, %r: i1, %n: index, %m: index) {",
            "%seven = arith.constant 7 : i64",
            "%nine = arith.constant 9 : i64",
            *lines,
            "return\n}",
        ]
    )


def outcome(*lines):
    return next(execute(Module.parse(program(*lines)).operation, INPUTS))


def test_views_share_memory():
    assert outcome(A, VIEW, FILL_A, FILL_VIEW, SHOW_A, FREE_A).output == [7, 9, 7, 9]


def test_peak_and_leak_are_counted_in_bytes():
    assert outcome(A, B, FREE_A) == ([], 64, 64, {"%a": 0, "%b": 32}, {"%a"})
    assert outcome(A, FREE_A, B, FREE_B).peak_bytes == 32


def test_padding_counts_on_the_heap_and_the_stack_among_the_buffers():
    measured = outcome(STACK_A, ALIGNED_B, FREE_B)
    assert (measured.peak_bytes, measured.peak_buffer_bytes) == (32 + 64, 32 + 32)


def test_a_freed_address_is_reused():
    """The stale name of %a hides %b, as it would in compiled code."""
    free_both = "bufferization.dealloc (%a, %b : memref<4xi64>, memref<4xi64>) if (%p, %true)"
    true = "%true = arith.constant true"
    assert outcome(true, A, B, FREE_A, free_both).leaked_bytes.total() == 0
    assert outcome(true, A, FREE_A, B, free_both).leaked_bytes.total() == 32


@pytest.mark.parametrize(
    ("message", "lines"),
    [
        ("use after free", [A, VIEW, FREE_A, FILL_VIEW]),
        ("use after free", [A, TASK, FREE_A, AWAIT]),
        ("never awaited", [A, TASK]),
        ("race", [A, FORALL, FILL_A, "}"]),
        ("symbol is not valid", [FORALL, "%d = memref.alloc(%i) : memref<?xi64>", *LOOP_TO_SIZE_OF_D, "}"]),
        ("double free", [A, FREE_A, FREE_A]),
        ("free of a stack buffer", [STACK_A, FREE_A]),
        ("uninitialized", [A, VIEW, FILL_VIEW, SHOW_A]),
        ("not aligned", [A, "%b = memref.assume_alignment %a, 64 : memref<4xi64>"]),
        (
            "after its scope",
            [
                "%a = memref.alloca_scope -> memref<4xi64> {",
                "%s = memref.alloca() : memref<4xi64>",
                "memref.alloca_scope.return %s : memref<4xi64>\n}",
                FILL_A,
            ],
        ),
    ],
)
def test_faults(message, lines):
    with pytest.raises(Fault, match=message):
        outcome(*lines)


@pytest.mark.parametrize(
    ("kind", "runs"),
    [
        ("other output", [[A, VIEW, FILL_A, FILL_VIEW, SHOW_A, FREE_A, B, FREE_B]]),
        ("new leak", [[A, FILL_A, SHOW_A, FREE_A, B]]),
        ("higher peak", [[A, FILL_A, SHOW_A, B, FREE_A, FREE_B]]),
        ("higher peak", [[A, FILL_A, SHOW_A, FREE_A, ALIGNED_B, FREE_B]]),
        ("use after free", [[A, FILL_A, FREE_A, SHOW_A]]),
        ("error", [[FREE_A]]),
        ("not finished", [[A, FILL_A, SHOW_A, FREE_A], [A, FILL_A, FILL_A, SHOW_A, FREE_A]]),
    ],
)
def test_mismatches(kind, runs, monkeypatch):
    results = iter(runs)
    monkeypatch.setattr(check, "_transform", lambda module, name: Module.parse(program(*next(results))))
    with pytest.raises(Mismatch) as caught:
        Subject(program(A, FILL_A, SHOW_A, FREE_A, B, FREE_B)).check(LIVENESS)
    assert caught.value.kind == kind
