"""The emitc dialect, whose ops stand for C that may do anything with a pointer."""

from dataclasses import replace

from ir_opt.dialects.support.meanings import FUNCTION, KEEPING_BARRIER, KEEPS, MODULE, RETURN, mentions
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call
from ir_opt.ir.operation import Operation


def _is_qualified(access: Operation) -> bool:
    """Only an opaque C type can be volatile or atomic."""
    return mentions(access, "opaque") or any("opaque" in str(type) for type in access.prototype.operand_types)


meaning = Dialect("emitc").meaning

meaning("file", PURE, traits=MODULE)
meaning("class", PURE, traits=MODULE | Trait.STACK_SCOPE)
meaning("func", PURE, traits=FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("yield", KEEPS, traits=Trait.TERMINATOR)
meaning("call", Call())
meaning("call_opaque verbatim", KEEPING_BARRIER)
meaning("load assign", replace(KEEPS, barrier=_is_qualified))
meaning("*", KEEPS)
