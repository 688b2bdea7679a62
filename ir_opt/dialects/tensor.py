"""The tensor dialect. A tensor may stand for a buffer, which bufferization then updates in place."""

from ir_opt.dialects.support.meanings import ACCESSES, READS
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("tensor").meaning

meaning("dim rank empty from_elements splat generate bitcast cast collapse_shape expand_shape extract_slice", PURE)
meaning("extract gather concat pad reshape", READS)
meaning("insert insert_slice parallel_insert_slice scatter", ACCESSES)
meaning("yield", PURE, traits=Trait.TERMINATOR)
