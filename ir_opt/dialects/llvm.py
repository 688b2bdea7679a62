"""The llvm dialect. Its results may alias any operand, since no operand is a memref."""

from ir_opt.dialects.support.meanings import (
    ACCESSES,
    BARRIER,
    FUNCTION,
    KEEPING_BARRIER,
    KEEPS,
    READS,
    RETURN,
    is_atomic_or_volatile,
)
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.attributes import IntegerArrayAttr
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Effects
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS, Opaque


def _invoked_with(invoke: Operation) -> range:
    """The operands before those of its successors."""
    if isinstance(spelling := invoke.prototype.spelling, Opaque):
        return range(spelling.text.partition(")")[0].count("%"))
    segments = invoke.prototype.attributes.get(SEGMENTS)
    return range(sum(segments.values[:1]) if isinstance(segments, IntegerArrayAttr) else len(invoke.operands))


meaning = Dialect("llvm").meaning

# fmt: off
meaning("func", PURE, traits=FUNCTION)
meaning("mlir.global mlir.alias mlir.ifunc", PURE, traits=Trait.ISOLATED)
meaning("comdat", PURE, traits=Trait.SYMBOL_TABLE)
meaning("return", PURE, traits=RETURN)
meaning("call", Call())
meaning("br cond_br switch unreachable", PURE, traits=Trait.TERMINATOR)
meaning("invoke", Call(_invoked_with), KEEPS, traits=Trait.TERMINATOR)
meaning("resume indirectbr", KEEPS, traits=Trait.TERMINATOR)

meaning("add sub mul udiv sdiv urem srem and or xor shl lshr ashr fadd fsub fmul fdiv frem fneg fcmp select "
        "trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp bitcast addrspacecast inttoptr freeze getelementptr "
        "extractvalue insertvalue extractelement insertelement shufflevector "
        "mlir.constant mlir.undef mlir.poison mlir.zero mlir.none mlir.addressof blockaddress dso_local_equivalent "
        "intr.annotation intr.ptr.annotation intr.var.annotation intr.dbg.declare intr.eh.typeid.for intr.ptrmask "
        "intr.launder.invariant.group intr.strip.invariant.group intr.threadlocal.address", PURE, STATELESS)
meaning("alloca", PURE)
meaning("load intr.matrix.column.major.load", Effects(reads="all", barrier=is_atomic_or_volatile))
meaning("intr.masked.load intr.masked.gather intr.masked.expandload intr.vp.load intr.experimental.vp.strided.load "
        "intr.prefetch", READS)
meaning("intr.memcpy intr.memcpy.inline intr.memmove intr.memset intr.memset.inline",
        Effects(reads="all", writes="all", barrier=is_atomic_or_volatile))
meaning("intr.lifetime.start intr.lifetime.end intr.invariant.start intr.invariant.end intr.stackrestore "
        "intr.vastart intr.vacopy intr.vaend va_arg", ACCESSES)
meaning("icmp", Effects(keeps="all"))  # Of pointers, it looks at addresses.
meaning("fence", BARRIER)

meaning("store intr.matrix.column.major.store", Effects(writes=[1], keeps=[0], barrier=is_atomic_or_volatile))
meaning("intr.masked.store intr.masked.scatter intr.masked.compressstore intr.vp.store "
        "intr.experimental.vp.strided.store", Effects(writes=[1], keeps=[0]))
meaning("ptrtoint ptrtoaddr intr.vp.ptrtoint intr.coro.id intr.coro.begin intr.coro.end intr.coro.free "
        "intr.coro.promise intr.coro.save intr.coro.suspend", KEEPS)
meaning("landingpad", traits=Trait.LEADS_BLOCK)
meaning("atomicrmw cmpxchg inline_asm call_intrinsic intr.coro.resume", KEEPING_BARRIER)
# fmt: on
