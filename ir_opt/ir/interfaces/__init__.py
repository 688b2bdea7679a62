"""The questions that analyses and passes ask of an op, in place of testing its name.

A dialect, a declaration file or a user's code answers them by attaching instances to an op's
definition. An op with no `Effects` is undeclared, which differs from having no effects.
"""

from ir_opt.ir.interfaces.asynchrony import Asynchronous, JoinsGroup, Wait
from ir_opt.ir.interfaces.control import Branch, Call, RegionFlow, Repetition
from ir_opt.ir.interfaces.memory import (
    Allocation,
    ConditionalFree,
    CurrentDevice,
    Effects,
    MayShareSource,
)
from ir_opt.ir.interfaces.selectors import Condition, Selector, holds, positions, select
from ir_opt.ir.interfaces.spelling import ImpliedAttributes

__all__ = [
    "Allocation",
    "Asynchronous",
    "Branch",
    "Call",
    "Condition",
    "ConditionalFree",
    "CurrentDevice",
    "Effects",
    "ImpliedAttributes",
    "JoinsGroup",
    "MayShareSource",
    "RegionFlow",
    "Repetition",
    "Selector",
    "Wait",
    "holds",
    "positions",
    "select",
]
