"""The llvm dialect. Its results may alias any operand, since no operand is a memref."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, FUNCTION, KEEPING_BARRIER, KEEPS, READS, RETURN
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Effects

meaning = Dialect("llvm").meaning

# fmt: off
meaning("func", PURE, traits=FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("call", Call())
meaning("br cond_br switch unreachable", PURE, traits=Trait.TERMINATOR)
meaning("invoke resume indirectbr", KEEPS, traits=Trait.TERMINATOR)

meaning("add sub mul udiv sdiv urem srem and or xor shl lshr ashr fadd fsub fmul fdiv frem fneg icmp fcmp select "
        "trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp bitcast addrspacecast inttoptr freeze getelementptr "
        "extractvalue insertvalue extractelement insertelement shufflevector alloca "
        "mlir.constant mlir.undef mlir.poison mlir.zero mlir.none mlir.addressof", PURE)
meaning("load intr.masked.load intr.masked.gather intr.masked.expandload intr.prefetch", READS)
meaning("intr.memcpy intr.memcpy.inline intr.memmove intr.memset intr.memset.inline", ACCESSES)
meaning("fence", BARRIER)

meaning("store intr.masked.store intr.masked.scatter intr.masked.compressstore intr.vp.store "
        "intr.experimental.vp.strided.store intr.matrix.column.major.store", Effects(writes=[1], keeps=[0]))
meaning("ptrtoint ptrtoaddr intr.vp.ptrtoint atomicrmw cmpxchg intr.coro.id intr.coro.begin", KEEPS)
meaning("landingpad", traits=Trait.LEADS_BLOCK)
meaning("inline_asm call_intrinsic", KEEPING_BARRIER)
# fmt: on
