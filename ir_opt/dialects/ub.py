"""The ub dialect."""

from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("ub").meaning

meaning("poison", PURE)
meaning("unreachable", PURE, traits=Trait.TERMINATOR)
