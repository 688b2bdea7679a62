"""What the memory report promises of a program's peak; see "How things are counted" in docs/report.md."""

import re

from ir_opt.analysis.peak.profile import profile

# With one of these the report may have to take the worst of several paths, or not know which buffer is freed.
_CHOICES = re.compile(r"\.if|cond_br|scf.while|arith.select|random_either|bufferization.dealloc|memref<memref")


def has_one_path(text):
    return not _CHOICES.search(text)


def reported_peak(module, arguments):
    """That of `@entry`, where None is an unknown argument. None if the report gives only a lower bound."""
    profiles = profile(module.operation, lambda function: arguments if function.symbol_name == "entry" else ())
    (spaces,) = (function.spaces for function in profiles if function.name == "@entry")
    if not spaces:
        return 0
    return None if spaces[None].is_lower_bound else spaces[None].peak
