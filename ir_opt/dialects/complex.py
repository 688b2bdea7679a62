"""The complex dialect."""

from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("complex").meaning

meaning("*", PURE)
