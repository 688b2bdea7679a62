"""The functions of the shape dialect, and its ops that take memrefs."""

from ir_opt.dialects.support.meanings import FUNCTION, MODULE, RETURN
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("shape").meaning

meaning("function_library", PURE, traits=MODULE)
meaning("func", PURE, traits=FUNCTION)
meaning("return", PURE, traits=RETURN)
meaning("shape_of dim assuming value_of with_shape", PURE)
meaning("yield assuming_yield", PURE, traits=Trait.TERMINATOR)
