"""Work that outlasts its op."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from ir_opt.ir.interfaces.selectors import Condition, Selector
from ir_opt.ir.operation import Operation


class Asynchronous(NamedTuple):
    """An op that may return while it still uses its operands and what its regions capture.

    Waiting for any result that is not a memref, or for its queue, waits for the work.
    """

    applies: Condition = True
    after: Selector = ()
    """Tokens whose work is complete before this op's is."""
    queue: Callable[[Operation], Hashable] | None = None


class Wait(NamedTuple):
    """An op that blocks until asynchronous work is complete."""

    applies: Condition = True
    tokens: Selector = ()
    queue: Callable[[Operation], Hashable] | None = None
    drains: bool = True
    """It waits for all the work in the queue, not for one piece of it."""


class JoinsGroup(NamedTuple):
    """After this op, waiting for `group` waits for `token` too."""

    token: Selector
    group: Selector
