"""The op of the tosa dialect that holds on to a tensor."""

from ir_opt.dialects.support.meanings import KEEPS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("tosa").meaning

meaning("variable_write variable.write", KEEPS)
