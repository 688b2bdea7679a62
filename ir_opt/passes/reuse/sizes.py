"""Takes the sizes of a local buffer from where they came, so that asking for one keeps no buffer alive."""

from __future__ import annotations

from dataclasses import dataclass

from ir_opt.analysis.access.affine_symbols import is_mapped_in_affine_loop
from ir_opt.analysis.access.windows import size_source
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.ir.interfaces.evaluation import constant_of
from ir_opt.ir.interfaces.structure import Measures
from ir_opt.ir.values import Value
from ir_opt.passes.base import MemoryPass, PassContext
from ir_opt.passes.cleanup import erase_with_feeders
from ir_opt.rewrite.maker import Maker


@dataclass(frozen=True)
class ResolveBufferSizes(MemoryPass):
    """Replace each size that is read from a local buffer by the value that it was allocated with."""

    name = "resolve-buffer-sizes"

    def rewrite(self, analyses: FunctionAnalyses, context: PassContext) -> None:
        graph = analyses.aliases
        for op in [op for op in graph.order.ops if op.implements(Measures) and not op.is_opaque]:
            buffer, dimension = op.operands[0], constant_of(op.operands[1])
            if dimension is None or graph.node(buffer) not in graph.fresh:
                continue
            size = size_source(buffer, dimension)
            if isinstance(size, int) or (isinstance(size, Value) and not is_mapped_in_affine_loop(op.result)):
                context.remark(op, f"this size is known without {buffer.name or 'the buffer'}")
                op.result.replace_all_uses_with(size if isinstance(size, Value) else Maker.before(op).index(size))
                erase_with_feeders(op)
                context.statistics["sizes resolved"] += 1
