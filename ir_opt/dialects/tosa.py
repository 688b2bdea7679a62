"""The ops of the tosa dialect that hold on to a tensor or end a block."""

from ir_opt.dialects.support.meanings import KEEPS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("tosa").meaning

meaning("variable_write variable.write", KEEPS)
meaning("yield", PURE, traits=Trait.TERMINATOR)
