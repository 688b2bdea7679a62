"""The ops of the x86vector dialect that take memrefs."""

from ir_opt.dialects.support.meanings import READS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("x86vector").meaning

meaning("avx.bcst_to_f32.packed avx.cvt.packed.even.indexed_to_f32 avx.cvt.packed.odd.indexed_to_f32", READS)
