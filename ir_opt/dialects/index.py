"""The index dialect."""

from ir_opt.dialects.support.table import PURE, STATELESS, Dialect

meaning = Dialect("index", STATELESS).meaning

meaning("*", PURE)
