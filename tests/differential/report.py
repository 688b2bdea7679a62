"""What the memory report promises of a program's peak; see "How things are counted" in docs/report.md."""

import re

from ir_opt.analysis.peak.profile import profile

# With one of these the report may have to take the worst of several paths, or not know which buffer is freed.
_CHOICES = re.compile(r"\.if|cond_br|scf.while|arith.select|random_either|bufferization.dealloc|memref<memref")
_PARALLEL_LOOPS = re.compile(r"\.parallel|\.forall")
_NO_OWNERSHIP_FLAGS = {"%p", "%q", "%r", "arith.xori", "arith.cmpi", "arith.select"}


def is_counted_exactly(text, sizes):
    """Whether the program has one path, and no parallel loop that may be empty: the report counts an iteration."""
    return not _CHOICES.search(text) and (all(sizes) or not _PARALLEL_LOOPS.search(text))


def _conditional_frees(module):
    """Each buffer that is freed under a condition, with that condition."""
    for op in module.operation.walk():
        if op.name == "bufferization.dealloc":
            yield from zip(op.group("memrefs"), op.group("conditions"), strict=True)
        elif op.name == "memref.dealloc" and op.parent.name == "scf.if":
            yield op.operands[0], op.parent.operands[0]


def may_assume_a_free(module):
    """Whether the report may count too little, as documented.

    It takes the free of a buffer that depends on the path to happen, under any condition that it does not know.
    That is right for an ownership flag, but not for an argument or what is computed from one.
    """

    def maker(value):
        return value.defining_op.name if value.defining_op else value.name

    return any(
        maker(buffer) != "memref.alloc" and maker(condition) in _NO_OWNERSHIP_FLAGS
        for buffer, condition in _conditional_frees(module)
    )


def reported_peak(module, arguments):
    """That of `@entry`, where None is an unknown argument. None if the report gives only a lower bound."""
    profiles = profile(module.operation, lambda function: arguments if function.symbol_name == "entry" else ())
    (spaces,) = (function.spaces for function in profiles if function.name == "@entry")
    if not spaces:
        return 0
    return None if spaces[None].is_lower_bound else spaces[None].peak
