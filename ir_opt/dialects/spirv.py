"""The spirv dialect."""

from ir_opt.dialects.support.meanings import BARRIER, FUNCTION, KEEPS, READS, RETURN
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Effects

meaning = Dialect("spirv").meaning

meaning("module", PURE, traits=Trait.SYMBOL_TABLE)
meaning("func", PURE, traits=FUNCTION)
meaning("Return ReturnValue", PURE, traits=RETURN)
meaning("FunctionCall", Call())
meaning("ControlBarrier MemoryBarrier INTEL.ControlBarrierArrive INTEL.ControlBarrierWait", BARRIER)
meaning("AccessChain PtrAccessChain InBoundsPtrAccessChain", PURE)
meaning("Load", READS)
meaning("Store", Effects(writes=[0], keeps=[1]))
meaning("*", KEEPS)  # Casts, atomics and group ops can all pass an address on.
