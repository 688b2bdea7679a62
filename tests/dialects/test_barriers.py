"""Which ops another thread can use to say that it is done with a buffer, in both spellings."""

import pytest

from ir_opt import Effects, Module
from ir_opt.ir.interfaces import Asynchronous, holds

FUNCTION = """
func.func @f(%m: memref<i32>, %p: !llvm.ptr, %q: !ptr.ptr<#ptr.generic_space>, %s: !spirv.ptr<i32, Workgroup>,
             %c: !emitc.lvalue<!emitc.opaque<"volatile int">>, %d: !emitc.lvalue<i32>, %x: i32) {{
  {}
  return
}}"""
BARRIERS = [
    "%0 = memref.atomic_rmw addi %x, %m[] : (i32, memref<i32>) -> i32",
    "%0 = memref.generic_atomic_rmw %m[] : memref<i32> { ^bb0(%old: i32): memref.atomic_yield %x : i32 }",
    "%0 = llvm.atomicrmw add %p, %x monotonic : !llvm.ptr, i32",
    "%0 = llvm.cmpxchg %p, %x, %x acq_rel monotonic : !llvm.ptr, i32",
    "%0 = llvm.load volatile %p : !llvm.ptr -> i32",
    "%0 = llvm.load %p atomic acquire {alignment = 4} : !llvm.ptr -> i32",
    "llvm.store volatile %x, %p : i32, !llvm.ptr",
    "llvm.store %x, %p atomic release {alignment = 4} : i32, !llvm.ptr",
    '"llvm.intr.memcpy"(%p, %p, %x) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i32) -> ()',
    "%0 = ptr.load volatile %q : !ptr.ptr<#ptr.generic_space> -> i32",
    "ptr.store %x, %q atomic release alignment = 4 : i32, !ptr.ptr<#ptr.generic_space>",
    '%0 = spirv.Load "Workgroup" %s ["Volatile"] : i32',
    "%0 = spirv.AtomicIAdd <Workgroup> <None> %s, %x : !spirv.ptr<i32, Workgroup>",
    "acc.atomic.write %m = %x : memref<i32>, i32",
    '%0 = emitc.load %c : <!emitc.opaque<"volatile int">>',
]
PLAIN = [
    "%0 = memref.load %m[] : memref<i32>",
    "%0 = llvm.load %p : !llvm.ptr -> i32",
    "llvm.store %x, %p {alignment = 4} : i32, !llvm.ptr",
    '"llvm.intr.memcpy"(%p, %p, %x) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()',
    "%0 = ptr.load %q : !ptr.ptr<#ptr.generic_space> -> i32",
    '%0 = spirv.Load "Workgroup" %s : i32',
    "%0 = spirv.IAdd %x, %x : i32",
    "%0 = emitc.load %d : <i32>",
]


def first_op(text):
    return Module.parse(text).body.operations[0].regions[0].blocks[0].operations[0]


def is_barrier(op):
    return holds(op.interface(Effects).barrier, op)


@pytest.mark.parametrize("op", BARRIERS + PLAIN)
def test_atomic_and_volatile_accesses(op, mlir_opt):
    text = FUNCTION.format(op)
    for spelling in text, mlir_opt(text, "--mlir-print-op-generic"):
        assert is_barrier(first_op(spelling)) == (op in BARRIERS)


@pytest.mark.parametrize("dialect", "acc amdgpu async gpu mpi nvgpu nvvm omp rocdl shard xegpu xevm".split())
def test_an_op_of_a_newer_mlir(dialect):
    op = first_op(FUNCTION.format(f"{dialect}.newer %m"))
    assert is_barrier(op) and op.implements(Asynchronous)
