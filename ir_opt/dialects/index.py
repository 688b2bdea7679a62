"""The index dialect."""

from ir_opt.dialects.support.table import PURE, Dialect

meaning = Dialect("index").meaning

meaning("*", PURE)
