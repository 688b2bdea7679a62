"""The rocdl dialect."""

from ir_opt.dialects.support.meanings import KEEPING_BARRIER
from ir_opt.dialects.support.table import Dialect

meaning = Dialect("rocdl").meaning

# Besides its barriers, it has transfers to and from LDS whose waits read counters and name no transfer.
meaning("*", KEEPING_BARRIER)
