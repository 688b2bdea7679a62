"""The nvvm dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, KEEPING_BARRIER, READS
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("nvvm").meaning

meaning("ldmatrix wmma.load", READS)
meaning("stmatrix wmma.store", ACCESSES)
# Most of the rest synchronize, or start work whose wait counts groups and names no transfer.
meaning("*", KEEPING_BARRIER)
