"""The complex dialect."""

from ir_opt.dialects.support.table import PURE, STATELESS, Dialect

meaning = Dialect("complex", STATELESS).meaning

meaning("*", PURE)
