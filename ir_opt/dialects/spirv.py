"""The spirv dialect."""

from dataclasses import replace

from ir_opt.dialects.support.meanings import BARRIER, FUNCTION, KEEPS, MODULE, RETURN, is_atomic_or_volatile
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, Effects
from ir_opt.ir.operation import Operation


def _synchronizes(op: Operation) -> bool:
    """SPIR-V names its atomics and barriers alike, also those that an extension adds."""
    return "Atomic" in op.name or "Barrier" in op.name or is_atomic_or_volatile(op)


meaning = Dialect("spirv").meaning

meaning("module", PURE, traits=MODULE)
meaning("func ARM.Graph", PURE, traits=FUNCTION)
meaning("Return ReturnValue ARM.GraphOutputs", PURE, traits=RETURN)
meaning("Branch BranchConditional Switch Kill Unreachable mlir.merge mlir.yield", PURE, traits=Trait.TERMINATOR)
meaning("EXT.EmitMeshTasks", KEEPS, traits=Trait.TERMINATOR)
meaning("FunctionCall", Call())
meaning("ControlBarrier MemoryBarrier INTEL.ControlBarrierArrive INTEL.ControlBarrierWait", BARRIER)
meaning("AccessChain PtrAccessChain InBoundsPtrAccessChain", PURE)
meaning("Load", Effects(reads="all", barrier=is_atomic_or_volatile))
meaning("Store", Effects(writes=[0], keeps=[1], barrier=is_atomic_or_volatile))
meaning("*", replace(KEEPS, barrier=_synchronizes))  # Casts, atomics and group ops can all pass an address on.
