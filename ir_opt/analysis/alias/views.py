"""Which buffer each view lies in.

Model: a *root* is a value that is no view: an allocation, an argument, a select, the result of a loop.
Invariant: a view lies in the buffer that its root is at the time, and dies with it.
Not tried: which elements the view has, or what the root may be.
"""

from __future__ import annotations

from collections.abc import Container

from ir_opt.analysis.flow.order import ProgramOrder
from ir_opt.ir.effects import effects_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


class ViewRoots:
    def __init__(self, order: ProgramOrder, apart: Container[Operation] = ()) -> None:
        """The views that the ops in `apart` make count as roots."""
        self.roots: dict[Value, Value] = {}
        """For each view."""
        self.views: dict[Value, list[Value]] = {}
        """For each root that has any, each after its source."""
        for position, op in enumerate(order.ops):
            if not (op.results and op.operands and op.results[0].type.may_refer_to_memory):
                continue
            source = (effects := effects_of(op)) and effects.viewed
            # In a region whose ops come in any order, a view may stand above its source, or be its own.
            if source and order.defined_at(source) < position and op not in apart:
                root = self.roots[op.results[0]] = self.root(source)
                self.views.setdefault(root, []).append(op.results[0])

    def root(self, value: Value) -> Value:
        return self.roots.get(value, value)

    def users(self, root: Value) -> list[Operation]:
        """Of the root and of its views."""
        users = list(root.users)
        for view in self.views.get(root, ()):
            users += view.users
        return users
