"""The ops of the sparse_tensor dialect that take or give memrefs, or take over storage."""

from ir_opt.dialects.support.meanings import ACCESSES, KEEPS, REFERS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("sparse_tensor").meaning

meaning("assemble pack push_back", KEEPS)  # A push may reallocate its buffer.
meaning("sort", ACCESSES)
meaning("positions coordinates coordinates_buffer values expand compress", REFERS)
meaning("yield", PURE, traits=Trait.TERMINATOR)
