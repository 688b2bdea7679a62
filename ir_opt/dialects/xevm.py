"""The ops of the xevm dialect that touch memory."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, READS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("xevm").meaning

meaning("blockload blockload2d blockprefetch2d prefetch", READS)
meaning("blockstore blockstore2d", ACCESSES)
meaning("memfence", BARRIER)
