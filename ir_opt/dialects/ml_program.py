"""The ml_program dialect."""

from ir_opt.dialects.support.meanings import KEEPS, RETURN, STACKLESS_FUNCTION
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("ml_program").meaning

meaning("func", PURE, traits=STACKLESS_FUNCTION)  # Not `subgraph`, whose ops run in no set order.
meaning("return", PURE, traits=RETURN)
meaning("subgraph", traits=Trait.ISOLATED)
meaning("output", PURE, traits=Trait.TERMINATOR)
meaning("global global_load global_load_const global_load_graph token", PURE)
meaning("global_store global_store_graph", KEEPS)
