"""The tensor dialect. A tensor may stand for a buffer, which bufferization then updates in place."""

from dataclasses import replace

from ir_opt.dialects.support.meanings import ACCESSES, READS, stores_elements
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect
from ir_opt.ir.definitions import Trait

meaning = Dialect("tensor", STATELESS).meaning

meaning("dim rank empty from_elements splat generate bitcast cast collapse_shape expand_shape extract_slice", PURE)
meaning("extract gather concat pad reshape", READS)
meaning("insert insert_slice scatter", ACCESSES)
meaning("parallel_insert_slice", replace(stores_elements(value=0, base=1), reads="all"))
meaning("yield", PURE, traits=Trait.TERMINATOR)
