"""The ops of the sparse_tensor dialect that take memrefs or take over storage."""

from ir_opt.dialects.support.meanings import ACCESSES, KEEPS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("sparse_tensor").meaning

meaning("assemble pack push_back", KEEPS)  # A push may reallocate its buffer.
meaning("sort", ACCESSES)
meaning("yield", PURE, traits=Trait.TERMINATOR)
