"""The emitc dialect, whose ops stand for C that may do anything with a pointer."""

from ir_opt.dialects.support.meanings import FUNCTION, KEEPING_BARRIER, KEEPS, MODULE, RETURN
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Call

meaning = Dialect("emitc").meaning

meaning("file class", PURE, traits=MODULE)
meaning("func", PURE, traits=FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("call", Call())
meaning("call_opaque verbatim", KEEPING_BARRIER)
meaning("*", KEEPS)
