"""The mpi dialect."""

from ir_opt.dialects.support.meanings import ACCESSES, BARRIER, READS, UNKNOWN_CONCURRENCY
from ir_opt.dialects.support.table import PURE, Dialect
from ir_opt.ir.interfaces import Asynchronous, Wait

meaning = Dialect("mpi").meaning

meaning("send", READS)
meaning("recv allreduce", ACCESSES)
meaning("isend", READS, Asynchronous())
meaning("irecv", ACCESSES, Asynchronous())
meaning("wait", PURE, Wait(tokens="all"))
meaning("barrier", BARRIER)
meaning("init finalize comm_world comm_rank comm_size comm_split error_class retval_check", PURE)
meaning("*", *UNKNOWN_CONCURRENCY)
