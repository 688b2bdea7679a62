"""The vector dialect."""

from ir_opt.dialects.support.meanings import REFERS, stores_elements
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Effects

meaning = Dialect("vector").meaning

# fmt: off
meaning("load maskedload expandload gather transfer_read", Effects(reads=[0]))
meaning("store transfer_write", stores_elements(value=0, base=1))
meaning("maskedstore compressstore scatter", stores_elements(value=-1, base=0))
meaning("type_cast", Effects(views=[0]))
meaning("mask", REFERS)
meaning("yield", PURE, traits=Trait.TERMINATOR)
meaning("bitcast broadcast constant_mask contract create_mask deinterleave extract extract_strided_slice "
        "extractelement fma from_elements insert insert_strided_slice insertelement interleave multi_reduction "
        "outerproduct print reduction scalable.extract scalable.insert scan shape_cast shuffle splat step "
        "to_elements transpose vscale", PURE)
# fmt: on
