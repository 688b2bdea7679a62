"""Says what a plan does, what each part of it saves, and what that costs."""

from __future__ import annotations

from collections.abc import Sequence

from ir_opt.passes.base import PassContext
from ir_opt.passes.fit.blocks import BlockPlan
from ir_opt.passes.fit.plans import Loop
from ir_opt.passes.fit.recompute import Remade
from ir_opt.passes.fit.tasks import Program, Task
from ir_opt.units import size_text


def explain(plans: Sequence[BlockPlan], context: PassContext) -> None:
    """Before they are written."""
    for plan in plans:
        _explain(plan.remade, plan.steps, plan.program, context)


def _explain(remade: Sequence[Remade], steps: Sequence[Task | Loop], program: Program, context: PassContext) -> None:
    def share(extra: int) -> str:
        return f"{extra / program.work:.2%} more arithmetic" if extra else "no more arithmetic"

    for each in remade:
        name = (each.buffer.root and each.buffer.root.name) or "this result"
        message = f"{name} is made again after the peak, which saves {size_text(each.saved)} for {share(each.work)}"
        context.remark(each.chain[-1].op, message)
        context.statistics["values recomputed"] += 1
    for loop, level in zip(steps, program.levels_around(steps), strict=True):
        if isinstance(loop, Loop):
            group = loop.group
            saved = max(program.heights[group.first : group.last + 1]) - level - loop.body.peak
            context.remark(
                group.members[0].task.op,
                f"this op and {len(group.members) - 1} before it run in {loop.slices} slices of {loop.thickness}, "
                f"which saves {size_text(max(saved, 0))} for {share((loop.slices - 1) * loop.price.work_at_each_cut)}",
            )
            context.statistics["loops made"] += 1
            _explain((), loop.steps, loop.body, context)
