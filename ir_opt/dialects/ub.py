"""The ub dialect."""

from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("ub", STATELESS).meaning

meaning("poison", PURE)
meaning("unreachable", PURE, traits=Trait.TERMINATOR)
