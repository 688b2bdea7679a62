"""The ml_program dialect."""

from ir_opt.dialects.support.meanings import FUNCTION, KEEPS, RETURN
from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("ml_program").meaning

meaning("func", PURE, traits=FUNCTION)  # Not `subgraph`, whose ops run in no set order.
meaning("return", PURE, traits=RETURN)
meaning("global global_load global_load_const global_load_graph token", PURE)
meaning("global_store global_store_graph", KEEPS)
