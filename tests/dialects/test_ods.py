"""The dialect tables, against the op definitions of the installed MLIR.

Each rule names the ops that it finds at fault. They must be exactly those that are listed with a reason.
"""

import re

import ods
import pytest

from ir_opt import dialects
from ir_opt.ir import definitions
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Asynchronous, Branch, Call, Effects, RegionFlow, Repetition

pytestmark = pytest.mark.skipif(not ods.IS_INSTALLED, reason="needs MLIR's ODS (Debian: libmlir-22-dev, llvm-22)")

CONCURRENT = "acc amdgpu async gpu mpi nvgpu nvvm omp rocdl shard xegpu xevm".split()
MEMORY = re.compile(r"memref|pointer|buffer|PtrLike|^(variadic of )?shaped|variable type|TensorDesc|MemDesc", re.I)
RULES = {}


def rule(deliberate=None):
    """Registers a function that takes an op's ODS and its row, and is true where they disagree."""

    def register(disagrees):
        RULES[disagrees.__name__] = disagrees, {name for names in (deliberate or {}).values() for name in names.split()}
        return disagrees

    return register


def memory(groups):
    return {n for n, group in enumerate(groups) if MEMORY.search(group.type)}


def having(effect, groups):
    return {n for n, group in enumerate(groups) if effect in group.effects}


def selected(op, row, *fields):
    """The groups that the fields of the row's `Effects` pick in every op. A function picks none for certain."""
    found = set()
    for field in fields:
        selector = getattr(row.get(Effects) or Effects(), field)
        side = "results" if field == "allocates" else "operands"
        count = len(getattr(op, side))
        if selector == "all":
            found.update(range(count))
        elif isinstance(selector, str):
            found.update(n for n, group in enumerate(getattr(row.signature, side)) if group.name in selector.split())
        elif not callable(selector):
            found.update(n % count for n in selector)
    return found


def dialect(op):
    return op.name.partition(".")[0]


# Which ops have rows


@rule()
def takes_or_gives_memory_without_a_row(op, row):
    groups = op.operands + op.results
    return not row.interfaces and (memory(groups) or any("token" in group.type.lower() for group in groups))


@rule()
def is_concurrent_without_a_row_of_its_own(op, row):
    # Without a region, the row `*` costs no more than a keeping barrier, which most ops of nvvm and rocdl are.
    needs_row = op.regions if dialect(op) in ("nvvm", "rocdl") else dialect(op) in CONCURRENT
    return needs_row and not definitions.is_declared(op.name)


@rule({"No attribute says where its inputs end, so they and its outputs are one group": "linalg.reduce"})
def signature_has_other_groups(op, row):
    return row.signature and len(row.signature.operands) != len(op.operands)


# Memory


@rule()
def misses_a_read(op, row):
    return having("Read", op.operands) - selected(op, row, "reads")


@rule({"A hint, whose write only keeps MLIR from erasing it": "memref.prefetch"})
def misses_a_write(op, row):
    return having("Write", op.operands) - selected(op, row, "writes", "overwrites")


@rule({"It writes tile registers": "amx.tile_load"})
def misses_an_effect_that_names_no_operand(op, row):
    fields = {"Read": ["reads"], "Write": ["writes", "overwrites"]}
    needed = [fields[effect] for effect in op.effects & fields.keys()]
    return memory(op.operands) and not all(selected(op, row, *each) & memory(op.operands) for each in needed)


@rule(
    {
        "It only marks or names the address": """
            llvm.intr.annotation llvm.intr.dbg.declare llvm.intr.eh.typeid.for llvm.intr.launder.invariant.group
            llvm.intr.ptr.annotation llvm.intr.strip.invariant.group llvm.intr.var.annotation omp.declare_mapper.info"""
    }
)
def ignores_memory_that_ods_does_not_call_untouched(op, row):
    is_described = op.traits & {"MemoryEffectOpInterface::Trait"} or any(group.effects for group in op.operands)
    touched = selected(op, row, "reads", "writes", "overwrites", "frees", "keeps")
    return memory(op.operands) and not (is_described or touched or row.get(Call))


@rule()
def overwrites_what_it_does_not_just_write(op, row):
    return selected(op, row, "overwrites") - (having("Write", op.operands) - having("Read", op.operands))


@rule(
    {
        "ODS gives it no effects, though it lowers to frees": "bufferization.dealloc bufferization.dealloc_tensor",
        "Its device memory is an integer, which is no buffer": "omp.target_freemem",
    }
)
def frees_differ(op, row):
    return having("Free", op.operands) != selected(op, row, "frees")


@rule({"Its result is no memref, and counts as memory from outside": "emitc.variable llvm.alloca omp.target_allocmem"})
def allocations_differ(op, row):
    return "Allocate" in op.effects or having("Allocate", op.results) != selected(op, row, "allocates")


@rule({"Its result has the same elements in another order": "memref.transpose"})
def views_differ(op, row):
    if "ViewLikeOpInterface" not in op.traits:
        return selected(op, row, "views")
    # A result may always alias an operand that is no memref.
    return "memref" in op.operands[0].type and 0 not in selected(op, row, "views", "aliases")


@rule()
def gives_memory_that_is_unrelated_to_its_memref(op, row):
    takes_memref = any("memref" in group.type.lower() for group in op.operands)
    return takes_memref and memory(op.results) and not selected(op, row, "views", "aliases", "keeps", "allocates")


# Threads


@rule()
def is_atomic_or_volatile_but_no_barrier(op, row):
    marks = {"volatile_", "isVolatile", "ordering", "memory_access"}.intersection(op.attributes)
    is_atomic = "atomic" in op.name.lower() and "IsTerminator" not in op.traits
    return (marks or is_atomic or op.name == "llvm.cmpxchg") and not (row.get(Effects) or Effects()).barrier


@rule()
def is_asynchronous_only_in_ods(op, row):
    return "AsyncOpInterface" in op.traits and not row.get(Asynchronous)


# Structure


def trait_differs(op, row, ours, theirs):
    return (ours in row.traits) != (theirs in op.traits)


@rule()
def terminators_differ(op, row):
    return trait_differs(op, row, Trait.TERMINATOR, "IsTerminator")


@rule({"The names of the function around it stay in scope": "emitc.expression gpu.all_reduce omp.target"})
def isolation_differs(op, row):
    return trait_differs(op, row, Trait.ISOLATED, "IsIsolatedFromAbove")


@rule()
def lets_passes_cross_an_isolated_region(op, row):
    return "IsIsolatedFromAbove" in op.traits and row.get(RegionFlow)


@rule({"Its lowering releases nothing, so the stack grows with each iteration": "affine.for scf.for"})
def allocation_scopes_differ(op, row):
    return trait_differs(op, row, Trait.STACK_SCOPE, "AutomaticAllocationScope")


@rule()
def symbol_tables_differ(op, row):
    return trait_differs(op, row, Trait.SYMBOL_TABLE, "SymbolTable")


@rule({"Its ops run in no set order": "ml_program.subgraph"})
def functions_differ(op, row):
    return trait_differs(op, row, Trait.FUNCTION, "FunctionOpInterface")


@rule({"It passes its arguments to a kernel": "gpu.launch_func"})
def calls_differ(op, row):
    return (Call in row.interfaces) != ("CallOpInterface" in op.traits)


@rule()
def branches_only_in_the_table(op, row):
    return row.get(Branch) and "BranchOpInterface" not in op.traits


@rule(
    {
        "Its region runs elsewhere or later, so no allocation may leave it": """
            acc.data acc.host_data acc.kernel_environment acc.kernels acc.parallel acc.serial async.execute
            gpu.warp_execute_on_lane_0""",
        "Its region is taken to run any number of times, and to pass anything on": """
            emitc.if emitc.switch shape.assuming sparse_tensor.iterate""",
    }
)
def region_branching_differs(op, row):
    flow = row.get(RegionFlow)
    if flow is None:
        return "RegionBranchOpInterface" in op.traits
    runs_once = "RegionBranchOpInterface" in op.traits and "LoopLikeOpInterface" not in op.traits
    return (flow.repetition is Repetition.ONE_REGION) != runs_once


@pytest.mark.parametrize("name", RULES)
def test_the_tables_agree_with_ods(name):
    disagrees, deliberate = RULES[name]
    assert {op.name for op in ods.ops().values() if disagrees(op, definitions.lookup(op.name))} == deliberate


def test_each_row_names_an_op():
    of_other_versions = """
        bufferization.to_memref llvm.ptrtoaddr sparse_tensor.pack tosa.variable.write vector.extractelement
        vector.insertelement vector.splat linalg.batch_matmul_transpose_a linalg.batch_matmul_transpose_b
        linalg.elemwise_binary linalg.elemwise_unary linalg.matmul_transpose_a linalg.matmul_transpose_b
        linalg.matmul_unsigned"""
    not_in_ods = "affine.dma_start affine.dma_wait"
    for name in dialects._FILES:
        dialects.load(name)
    rows = {name for name in definitions.declared_names() if name.partition(".")[0] in dialects._FILES}
    assert rows - ods.ops().keys() == {*of_other_versions.split(), *not_in_ods.split()}
