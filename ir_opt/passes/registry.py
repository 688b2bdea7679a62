"""The table of passes. A pass's file is imported when the pass is first used."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib import import_module
from typing import TypeVar

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.passes.base import Pass

P = TypeVar("P", bound=Pass)

PASSES: dict[str, str | type[Pass]] = {
    "check-buffer-lifetimes": "frees.check:CheckBufferLifetimes",
    "insert-deallocations": "frees.insert:InsertDeallocations",
    "optimize-allocation-liveness": "frees.move:OptimizeAllocationLiveness",
    "sink-allocations": "reuse.sink:SinkAllocations",
    "split-buffer-lifetimes": "reuse.split:SplitBufferLifetimes",
    "rematerialize-fills": "reuse.refill:RematerializeFills",
    "reuse-buffers-in-place": "reuse.in_place:ReuseBuffersInPlace",
    "resolve-buffer-sizes": "reuse.sizes:ResolveBufferSizes",
    "hand-over-loop-buffers": "reuse.hand_over:HandOverLoopBuffers",
    "sink-into-loops": "reuse.scratch:SinkIntoLoops",
    "fold-producers": "inline.fold:FoldProducers",
    "fuse-elementwise": "inline.fuse:FuseElementwise",
    "forward-copies": "reuse.forward:ForwardCopies",
    "reorder-ops": "schedule.reorder:ReorderOps",
    "share-buffers": "reuse.share:ShareBuffers",
    "minimize-peak-memory": "minimize_peak_memory:MinimizePeakMemory",
    "fit-memory": "fit.budget:FitMemory",
    "buffer-hoisting": "placement.hoist:BufferHoisting",
    "buffer-loop-hoisting": "placement.hoist:BufferLoopHoisting",
    "promote-buffers-to-stack": "placement.promote:PromoteBuffersToStack",
    "plan-arena": "placement.arena.plan:PlanArena",
    "apply-patterns": "apply_patterns:ApplyPatterns",
}


def register_pass(cls: type[P]) -> type[P]:
    """Makes a pass known to pipelines and the command line by its `name`. Also a class decorator."""
    if not (isinstance(cls, type) and issubclass(cls, Pass)):
        raise MLIRError(f"expected a subclass of Pass, but got {cls!r}")
    name = getattr(cls, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w-]*", name):
        raise MLIRError(f"{cls.__name__} needs a `name` that can be a flag, such as 'my-pass'")
    if PASSES.setdefault(name, cls) is not cls:
        raise MLIRError(f"a pass named '{name}' is already registered")
    return cls


def find_pass(name: str) -> type[Pass]:
    if name not in PASSES:
        raise MLIRError(f"'{name}' does not refer to a registered pass{suggestion(name, PASSES)}")
    entry = PASSES[name]
    if not isinstance(entry, str):
        return entry
    module, _, class_name = entry.partition(":")
    found: type[Pass] = getattr(import_module(f"ir_opt.passes.{module}"), class_name)
    return found


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`, or nothing if no known one is close."""
    from difflib import get_close_matches

    names = list(known)
    completions = [name for name in names if len(word) > 4 and name.startswith(word)]
    close = completions or get_close_matches(word, names, n=1, cutoff=0.75)
    return f"; did you mean '{close[0]}'?" if close else ""
